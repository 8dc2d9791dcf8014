import { Bell, type Context } from '@berth/runtime';
import { HttpError } from './http-error.ts';

const LONGEST_WAIT_MS = 30_000;
const MOST_POLLS = 10_000;

/** The requests that wait for a host's assignments to change. */
export class LongPolls {
  readonly #context: Context;
  readonly #byHost = new Map<string, Set<() => void>>();
  #count = 0;

  constructor(context: Context) {
    this.#context = context;
  }

  /** Without hosts, any of them may have changed. */
  notify(hosts: Iterable<string> = this.#byHost.keys()): void {
    for (const host of hosts) for (const wake of this.#byHost.get(host) ?? []) wake();
  }

  /** Resolves once `changed` says so, or the time is up, the caller has gone or the gateway stops. */
  async wait(host: string, changed: () => Promise<boolean>, callerGone: AbortSignal): Promise<void> {
    const { clock, signal } = this.#context;
    const bell = new Bell(clock);
    let [notified, overdue] = [false, false];
    const leave = this.#enter(host, () => {
      notified = true;
      bell.ring();
    });
    const cancelTimeout = clock.after(LONGEST_WAIT_MS, () => {
      overdue = true;
      bell.ring();
    });
    const over = (): boolean => overdue || callerGone.aborted || signal.aborted;
    try {
      while (!over() && !(await changed())) {
        // A notice that came during the read may be of a later write than the read saw.
        if (!notified && !over()) await bell.wait(callerGone);
        notified = false;
      }
    } finally {
      cancelTimeout();
      leave();
    }
  }

  #enter(host: string, wake: () => void): () => void {
    if (this.#count >= MOST_POLLS) {
      throw new HttpError(503, 'unavailable', `${MOST_POLLS} requests are already waiting at this gateway`);
    }
    const waiting = this.#byHost.get(host) ?? new Set();
    this.#byHost.set(host, waiting.add(wake));
    this.#count++;
    return () => {
      this.#count--;
      waiting.delete(wake);
      if (waiting.size === 0) this.#byHost.delete(host);
    };
  }
}
