import { styleText } from 'node:util';
import { stringifyJson } from '@berth/api';
import { escapeUnprintable } from '@berth/base/program';

const REDRAW_MS = 100;
const ERASE_LINE = '\r\u001b[K';

let drawnAt: number | undefined;

export type Style = Parameters<typeof styleText>[0];

/** Styles text if standard output is a terminal with colours enabled. */
export function styled(style: Style, text: string): string {
  return styleText(style, text, { stream: process.stdout });
}

export function print(line: string): void {
  if (process.stdout.isTTY) clearProgress();
  process.stdout.write(`${line}\n`);
}

export function printLines(lines: readonly string[]): void {
  if (lines.length > 0) print(lines.join('\n'));
}

export function printJson(value: unknown): void {
  print(escapeUnprintable(stringifyJson(value)));
}

export interface JsonOption {
  readonly json?: boolean;
}

/** Prints a document: as one line of JSON with --json, and otherwise as lines of text. */
export function show<Value>(document: Value, { json }: JsonOption, linesOf: (document: Value) => string[]): void {
  if (json) printJson(document);
  else printLines(linesOf(document));
}

export function printError(line: string): void {
  clearProgress();
  process.stderr.write(`${escapeUnprintable(line)}\n`);
}

/** Shows progress on one line of standard error, if that is a terminal. */
export function showProgress(text: string): void {
  const { stderr } = process;
  if (!stderr.isTTY || (drawnAt !== undefined && performance.now() - drawnAt < REDRAW_MS)) return;
  drawnAt = performance.now();
  stderr.write(ERASE_LINE + escapeUnprintable(text).slice(0, stderr.columns - 1));
}

export function clearProgress(): void {
  if (drawnAt !== undefined) process.stderr.write(ERASE_LINE);
  drawnAt = undefined;
}

/** Prints an error, and sets the status with which the process will exit. */
export function failWith(status: number, message: string): void {
  printError(message);
  process.exitCode = status;
}

/** Returns a `catch` handler for one expected class of error. Any other error is a bug, and keeps its stack. */
export function exitOn(kind: new (...values: never[]) => Error, status: number): (error: unknown) => void {
  return (error) => {
    if (!(error instanceof kind)) throw error;
    failWith(status, error.message);
  };
}
