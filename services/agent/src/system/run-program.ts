import { execFile } from 'node:child_process';
import { basename } from 'node:path';

const MAX_OUTPUT_BYTES = 64 * 2 ** 20;
const MAX_ERROR_LENGTH = 500;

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

/** Runs a program without a shell, and resolves to its output. If it fails, the error has the end of what it said. */
export function runProgram(program: string, words: readonly string[], options: ProgramOptions = {}): Promise<string> {
  const { signal, timeoutMs: timeout, input = '' } = options;
  const settings = { env: programEnvironment(), maxBuffer: MAX_OUTPUT_BYTES, signal, timeout };
  return new Promise((resolve, reject) => {
    const child = execFile(program, words, settings, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      if (signal?.aborted) return reject(signal.reason);
      const said = stderr.trim().replace(/\s+/g, ' ').slice(-MAX_ERROR_LENGTH);
      const ending =
        typeof error.code === 'string' ? `can't be run (${error.code})` : `ended with ${error.code ?? error.signal}`;
      const timedOut = error.killed && timeout !== undefined && `didn't end within ${timeout / 1000} s`;
      reject(new Error(`${basename(program)}: ${timedOut || said || ending}`));
    });
    // A program need not read its input.
    child.stdin?.on('error', () => undefined).end(input);
  });
}
