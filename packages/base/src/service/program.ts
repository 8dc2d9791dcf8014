// What every Berth executable does around its command line. It imports little, because every start pays for it.
import type { Command, CommanderError } from 'commander';
import { FatalError } from '../runtime/retry.ts';

export const EXIT = { failed: 1, badInput: 2, refused: 3, unfinished: 4 } as const;

/** Control characters, bidirectional marks and line separators. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

const closedPipe = new AbortController();
/** Aborts when the reader of standard output has gone, so that a command that only prints can stop early. */
export const stdoutClosed: AbortSignal = closedPipe.signal;

/** Parses the command line and runs its action. A FatalError is printed as one line, without its stack. */
export async function runProgram(program: Command): Promise<void> {
  unsetEmptyVariables();
  ignoreClosedPipes();
  await program.parseAsync().catch((error: unknown) => {
    if (!(error instanceof FatalError)) throw error;
    process.stderr.write(`${escapeUnprintable(error.message)}\n`);
    process.exitCode = EXIT.failed;
  });
  // Exit explicitly once the output is flushed, because a plugin's timers and connections would keep the process alive.
  if ([program, ...program.commands].some((command) => command.getOptionValue('plugin')))
    process.stdout.write('', () => process.stderr.write('', () => process.exit()));
}

/** For Commander's `exitOverride`: a usage error exits with the status for bad input, and not with Commander's 1. */
export function exitAfterUsage({ exitCode }: CommanderError): never {
  process.exit(exitCode === 0 ? 0 : EXIT.badInput);
}

/** Escapes the characters that a terminal would interpret, as in `\u001b`. The escapes are also valid in JSON. */
export function escapeUnprintable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function unsetEmptyVariables(): void {
  for (const [name, value] of Object.entries(process.env)) {
    if (name.startsWith('BERTH_') && value === '') delete process.env[name];
  }
}

/** A reader that closes the pipe early, as `head` does, must not stop a command halfway or change its exit status. */
function ignoreClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') throw error;
      if (stream === process.stdout) closedPipe.abort();
    });
  }
}
