import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';

const READY_TIMEOUT_MS = 100_000;
const STOP_TIMEOUT_MS = 20_000;
const KEPT_LINES = 10_000;
const TAIL_LINES = 20;

// The shell starts a background watcher and then execs the program. The watcher reads a pipe from this process, which
// closes however this process ends, even by SIGKILL. The watcher then kills its process group, which holds only itself
// and the program.
const DIE_WITH_PARENT = 'exec 3<&0; { read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';

export interface ProcessOptions {
  /** The name to use in error messages. */
  readonly name: string;
  readonly command: readonly string[];
  /** The complete environment. By default it is this process's. */
  readonly environment?: NodeJS.ProcessEnv;
  readonly isReadyLine: (line: string) => boolean;
  readonly onLine?: ((line: string) => void) | undefined;
}

export interface SupervisedProcess {
  readonly name: string;
  readonly pid: number;
  /** The latest lines of stdout and stderr. */
  readonly lines: readonly string[];
  /** Rejects, with the end of the log, if the process exits first or takes too long. */
  readonly ready: Promise<void>;
  /** The exit code. As in a shell, it is 128 plus the signal's number if a signal killed the process. */
  readonly exited: Promise<number>;
  /** Sends the signal, SIGTERM by default, and SIGKILL if the process doesn't exit in time. Returns the exit code. */
  stop(signal?: NodeJS.Signals): Promise<number>;
}

/**
 * Starts a program that can't outlive this process. It gets its own process group, so a terminal's Ctrl-C reaches only
 * this process, which then chooses the order in which things stop.
 */
export function startProcess({ name, command, environment, isReadyLine, onLine }: ProcessOptions): SupervisedProcess {
  const child = spawn('/bin/sh', ['-c', DIE_WITH_PARENT, name, ...command], {
    detached: true,
    env: environment,
  });
  if (child.pid === undefined) throw new Error(`${name} could not be started`);
  const lines: string[] = [];
  const exited = new Promise<number>((resolve) => {
    child.on('close', (code, signal) => resolve(signal ? 128 + constants.signals[signal] : Number(code)));
  });
  const ready = new Promise<void>((resolve, reject) => {
    const fail = (what: string): void => reject(new Error(`${name} ${what}. ${formatLogTail(lines)}`));
    setTimeout(fail, READY_TIMEOUT_MS, `was not ready within ${READY_TIMEOUT_MS / 1000} s`).unref();
    exited.then((code) => fail(`exited with code ${code} before it was ready`));
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        if (lines.push(line) > KEPT_LINES) lines.shift();
        onLine?.(line);
        if (isReadyLine(line)) resolve();
      });
    }
  });
  // A caller that expects an early exit doesn't have to await `ready`.
  ready.catch(() => {});

  function stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number> {
    child.kill(signal);
    const deadline = setTimeout(() => child.kill('SIGKILL'), STOP_TIMEOUT_MS);
    return exited.finally(() => clearTimeout(deadline));
  }

  return { name, pid: child.pid, lines, ready, exited, stop };
}

/** Starts a program and waits until it is ready. If it never becomes ready, it is killed. */
export async function startUntilReady(options: ProcessOptions): Promise<SupervisedProcess> {
  const started = startProcess(options);
  try {
    await started.ready;
    return started;
  } catch (error) {
    await started.stop('SIGKILL');
    throw error;
  }
}

export function formatLogTail(lines: readonly string[]): string {
  if (lines.length === 0) return 'It logged nothing.';
  return `The end of its log:\n${lines.slice(-TAIL_LINES).join('\n')}`;
}
