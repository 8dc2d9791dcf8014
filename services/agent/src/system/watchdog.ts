import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import type { Context } from '@berth/base';
import { readText } from '@berth/compute-reporter';
import { sendSignal } from './processes.ts';

// A later run of the agent can't end this process, and disarms it by rewriting the file. It tries for about an hour.
const SCRIPT = `
seconds=$1 file=$2 content=$3; shift 3
sleep "$seconds"
for _ in $(seq 600); do
  [ "$(cat "$file")" = "$content" ] || exit
  true >"$file.log" && exec >"$file.log" 2>&1
  "$@" && exit
  sleep 5
done`;
/** The file is overwritten in place with this many bytes, which works on a full disk too. */
const CONTENT_LENGTH = 64;
/** After a reboot, the first report gets this long to be answered. */
const MIN_RESUMED_MS = 15_000;

/** Runs a command at a deadline, even if the agent has been killed or hangs by then. */
export class Watchdog {
  readonly #file: string;
  readonly #command: readonly string[];
  readonly #context: Context;
  #child: ChildProcess | undefined;

  constructor(file: string, command: readonly string[], context: Context) {
    this.#file = file;
    this.#command = command;
    this.#context = context;
  }

  /**
   * Keeps an earlier run's deadline, whose process a reboot would have ended. Resolves to the `evacuateAfterSeconds`
   * that it was for: this run must keep putting the deadline off, even while it can't read the policy.
   */
  async resume(): Promise<number | undefined> {
    const content = await readText(this.#file);
    if (content === '') return undefined;
    const [seconds, deadline] = content.split(' ').map(Number);
    this.#spawn(Math.max(Number(deadline) - this.#context.clock.now(), MIN_RESUMED_MS), content);
    return seconds;
  }

  set(terms: { killInMs: number; evacuateAfterSeconds: number } | undefined): void {
    const previous = this.#child;
    this.#child = undefined;
    try {
      if (terms) this.#arm(terms.killInMs, terms.evacuateAfterSeconds);
      else rmSync(this.#file, { force: true });
    } catch (error) {
      this.#logFailure(error as Error);
    }
    if (previous?.pid && previous.exitCode === null && !previous.signalCode) sendSignal(-previous.pid, 'SIGKILL');
  }

  #arm(inMs: number, evacuateAfterSeconds: number): void {
    const content = `${evacuateAfterSeconds} ${Math.round(this.#context.clock.now() + inMs)}`;
    const flag = existsSync(this.#file) ? 'r+' : 'w';
    writeFileSync(this.#file, content.padEnd(CONTENT_LENGTH, '\n'), { mode: 0o600, flag });
    this.#spawn(inMs, content);
  }

  #spawn(inMs: number, content: string): void {
    const words = ['-c', SCRIPT, 'berth-watchdog', (inMs / 1000).toFixed(3), this.#file, content, ...this.#command];
    this.#child = spawn('/bin/sh', words, { detached: true, stdio: 'ignore' });
    this.#child.on('error', (error) => this.#logFailure(error)).unref();
  }

  #logFailure({ message: cause }: Error): void {
    this.#context.logger.error({ cause }, "can't set the watchdog, so instances would outlast an agent that is killed");
  }
}
