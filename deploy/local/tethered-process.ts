import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';

const READY_TIMEOUT_MS = 100_000;
const STOP_TIMEOUT_MS = 20_000;
const KEPT_LINES = 10_000;
const QUOTED_LINES = 20;

// The shell leaves a watcher behind and becomes the program. The watcher's input is a pipe from us, which
// closes however we end, SIGKILL included; it then kills the process group, which holds only these two.
const TETHER = 'exec 3<&0; { read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';

export interface Launch {
  /** What to call it in an error. */
  readonly name: string;
  readonly command: readonly string[];
  /** Its whole environment. Ours by default. */
  readonly environment?: NodeJS.ProcessEnv;
  readonly announcesReady: (line: string) => boolean;
  readonly onLine?: ((line: string) => void) | undefined;
}

export interface TetheredProcess {
  readonly name: string;
  readonly pid: number;
  /** The latest lines of its output and error streams. */
  readonly lines: readonly string[];
  /** Rejects, quoting the end of its log, if it exits first or takes too long. */
  readonly ready: Promise<void>;
  /** Its exit code; as in a shell, 128 plus the number of the signal if one killed it. */
  readonly exited: Promise<number>;
  /** Sends the signal, SIGTERM by default, and SIGKILL if that goes unheeded. Gives the exit code. */
  stop(signal?: NodeJS.Signals): Promise<number>;
}

/**
 * Starts a program that can't outlive this process. It has a process group of its own, so a terminal's Ctrl-C
 * reaches only us and we choose the order in which things stop.
 */
export function startTethered({
  name,
  command,
  environment,
  announcesReady,
  onLine,
}: Launch): TetheredProcess {
  const child = spawn('/bin/sh', ['-c', TETHER, name, ...command], { detached: true, env: environment });
  if (child.pid === undefined) throw new Error(`${name} could not be started`);
  const lines: string[] = [];
  const exited = new Promise<number>((resolve) => {
    child.on('close', (code, signal) => resolve(signal ? 128 + constants.signals[signal] : Number(code)));
  });
  const ready = new Promise<void>((resolve, reject) => {
    const fail = (what: string): void => reject(new Error(`${name} ${what}. ${quoteLog(lines)}`));
    setTimeout(fail, READY_TIMEOUT_MS, `was not ready within ${READY_TIMEOUT_MS / 1000} s`).unref();
    exited.then((code) => fail(`exited with code ${code} before it was ready`));
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        if (lines.push(line) > KEPT_LINES) lines.shift();
        onLine?.(line);
        if (announcesReady(line)) resolve();
      });
    }
  });
  // A caller that expects an early exit need not wait for readiness.
  ready.catch(() => {});

  function stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number> {
    child.kill(signal);
    const deadline = setTimeout(() => child.kill('SIGKILL'), STOP_TIMEOUT_MS);
    return exited.finally(() => clearTimeout(deadline));
  }

  return { name, pid: child.pid, lines, ready, exited, stop };
}

/** Starts a program and waits until it is ready. One that never is does not stay running. */
export async function startUntilReady(launch: Launch): Promise<TetheredProcess> {
  const started = startTethered(launch);
  try {
    await started.ready;
    return started;
  } catch (error) {
    await started.stop('SIGKILL');
    throw error;
  }
}

export function quoteLog(lines: readonly string[]): string {
  if (lines.length === 0) return 'It logged nothing.';
  return `The end of its log:\n${lines.slice(-QUOTED_LINES).join('\n')}`;
}
