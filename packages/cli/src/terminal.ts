import { styleText } from 'node:util';

/** Control characters, and the marks that reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const REDRAW_MS = 100;
const ERASE_LINE = '\r\u001b[K';

let drawnAt: number | undefined;

export type Style = Parameters<typeof styleText>[0];

/** Writes what a terminal would obey as `\u001b`, which is also how JSON may write it. */
export function printable(text: string): string {
  return text.replace(
    UNPRINTABLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Styles text for standard output, if that is a terminal which wants it. */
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
  print(printable(JSON.stringify(value)));
}

export function printError(line: string): void {
  clearProgress();
  process.stderr.write(`${printable(line)}\n`);
}

/** Shows how far long work has come, on one line of standard error, if that is a terminal. */
export function showProgress(text: string): void {
  const { stderr } = process;
  if (!stderr.isTTY || (drawnAt !== undefined && performance.now() - drawnAt < REDRAW_MS)) return;
  drawnAt = performance.now();
  stderr.write(ERASE_LINE + printable(text).slice(0, stderr.columns - 1));
}

export function clearProgress(): void {
  if (drawnAt !== undefined) process.stderr.write(ERASE_LINE);
  drawnAt = undefined;
}

/** A reader that leaves early, as `head` does, must not stop a file halfway or change the exit status. */
export function tolerateClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') throw error;
    });
  }
}

/** Aborts when the reader of standard output has left, for a command whose only work is to print. */
export function readerLeft(): AbortSignal {
  const left = new AbortController();
  process.stdout.once('error', () => left.abort());
  return left.signal;
}
