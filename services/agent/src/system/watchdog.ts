import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import type { Context } from '@berth/base';
import { readText } from '@berth/compute-reporter';
import { sendSignal } from './processes.ts';

// A later run of the agent can't end this process, and disarms it by rewriting the file.
const SCRIPT = 'sleep "$1" && [ "$(cat "$2")" = "$3" ] && log=$2.log && shift 3 && exec "$@" >"$log" 2>&1';

/** Runs a command at a deadline, even if the agent has been killed or hangs by then. */
export class Watchdog {
  readonly #file: string;
  readonly #command: readonly string[];
  readonly #logger: Context['logger'];
  #child: ChildProcess | undefined;

  constructor(file: string, command: readonly string[], logger: Context['logger']) {
    this.#file = file;
    this.#command = command;
    this.#logger = logger;
  }

  /** The policy that an earlier run armed it for. This run must keep putting it off, even while it can't read that. */
  async lastEvacuateAfterSeconds(): Promise<number | undefined> {
    const [seconds] = (await readText(this.#file)).split(' ');
    return seconds ? Number(seconds) : undefined;
  }

  set(terms: { killInMs: number; evacuateAfterSeconds: number } | undefined): void {
    const previous = this.#child;
    this.#child = undefined;
    try {
      if (terms) this.#arm(terms.killInMs, `${terms.evacuateAfterSeconds} ${randomUUID()}`);
      else rmSync(this.#file, { force: true });
    } catch (error) {
      this.#logFailure(error as Error);
    }
    if (previous?.pid && previous.exitCode === null && !previous.signalCode) sendSignal(-previous.pid, 'SIGKILL');
  }

  #arm(inMs: number, content: string): void {
    writeFileSync(this.#file, content, { mode: 0o600 });
    const words = ['-c', SCRIPT, 'berth-watchdog', (inMs / 1000).toFixed(3), this.#file, content, ...this.#command];
    this.#child = spawn('/bin/sh', words, { detached: true, stdio: 'ignore' });
    this.#child.on('error', (error) => this.#logFailure(error)).unref();
  }

  #logFailure({ message: cause }: Error): void {
    this.#logger.error({ cause }, "can't set the watchdog, so the instances would outlast an agent that is killed");
  }
}
