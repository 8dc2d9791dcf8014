import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename } from 'node:path';
import { setTimeout as delay, setImmediate } from 'node:timers/promises';
import { sendSignal } from './processes.ts';

const MAX_OUTPUT_LENGTH = 64 * 2 ** 20;
const MAX_ERROR_LENGTH = 400;
const KILL_AFTER_MS = 5000;
/** A program may leave a daemon behind that keeps its output open. */
const OUTPUT_AFTER_EXIT_MS = 200;

export interface ProgramOptions {
  readonly signal?: AbortSignal;
  readonly timeoutMs?: number;
  /** Its standard input. */
  readonly input?: string;
}

/** The agent's environment without Berth's own settings, which hold its token. The locale keeps messages parseable. */
export function programEnvironment(): NodeJS.ProcessEnv {
  const others = Object.entries(process.env).filter(([name]) => !name.startsWith('BERTH_'));
  return { ...Object.fromEntries(others), LC_ALL: 'C' };
}

/**
 * Runs a program without a shell, and resolves to its output. If it fails, the error has the end of what it said. An
 * abort or a timeout ends its whole process group, and rejects only once the program is gone.
 */
export async function runProgram(
  program: string,
  words: readonly string[],
  { signal, timeoutMs, input = '' }: ProgramOptions = {},
): Promise<string> {
  signal?.throwIfAborted();
  const child = spawn(program, words, { env: programEnvironment(), detached: true });
  await once(child, 'spawn').catch(({ code }: NodeJS.ErrnoException) => {
    throw new Error(`${basename(program)} can't be run (${code})`);
  });
  let [stdout, stderr, problem] = ['', '', ''];
  let killTimer: NodeJS.Timeout | undefined;
  const end = (why: string): void => {
    problem ||= why;
    sendSignal(-Number(child.pid), 'SIGTERM');
    killTimer ??= setTimeout(() => sendSignal(-Number(child.pid), 'SIGKILL'), KILL_AFTER_MS);
  };
  const cancel = (): void => end('was cancelled');
  const timer = timeoutMs && setTimeout(() => end(`didn't end within ${timeoutMs / 1000} s`), timeoutMs);
  signal?.addEventListener('abort', cancel);
  if (signal?.aborted) cancel();
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    if (stdout.length < MAX_OUTPUT_LENGTH) stdout += text;
    else end('printed too much');
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-MAX_ERROR_LENGTH);
  });
  // A program need not read its input.
  child.stdin.on('error', () => undefined).end(input);

  const closed = once(child, 'close');
  const [code, killedBy] = await once(child, 'exit');
  clearTimeout(timer);
  clearTimeout(killTimer);
  signal?.removeEventListener('abort', cancel);
  await Promise.race([closed, delay(OUTPUT_AFTER_EXIT_MS).then(() => setImmediate())]);
  for (const output of [child.stdout, child.stderr]) output.destroy();
  if (code === 0 && !problem) return stdout;
  signal?.throwIfAborted();
  const said = stderr
    .trim()
    .replace(`${basename(program)}: `, '')
    .replace(/\s+/g, ' ');
  throw new Error(`${basename(program)}: ${problem || said || `ended with ${code ?? killedBy}`}`);
}
