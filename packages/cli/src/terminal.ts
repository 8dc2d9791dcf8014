import { styleText } from 'node:util';

/** Control characters, and the marks that reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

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
  process.stdout.write(`${line}\n`);
}

export function printJson(value: unknown): void {
  print(printable(JSON.stringify(value)));
}

export function printError(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

/** A reader that leaves early, as `head` does, must not stop a file halfway or change the exit status. */
export function tolerateClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') throw error;
    });
  }
}
