import { type Context, Notifier } from '@berth/base';

const MAX_WAIT_MS = 30_000;

/** Tracks the long polls that wait for a host's assignments to change. */
export class LongPolls {
  readonly #context: Context;
  readonly #byHost = new Map<string, Set<() => void>>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** Wakes the polls for these hosts, or all polls if none are given. */
  notify(hosts: Iterable<string> = this.#byHost.keys()): void {
    for (const host of hosts) for (const wake of this.#byHost.get(host) ?? []) wake();
  }

  /** Resolves when `changed` returns true, the poll times out, the request is cancelled or the gateway stops. */
  async wait(host: string, changed: () => Promise<boolean>, cancelled: AbortSignal): Promise<void> {
    const { clock, signal } = this.#context;
    const notifier = new Notifier(clock);
    let [notified, timedOut] = [false, false];
    const unregister = this.#register(host, () => {
      notified = true;
      notifier.notify();
    });
    const cancelTimeout = clock.after(MAX_WAIT_MS, () => {
      timedOut = true;
      notifier.notify();
    });
    const isOver = (): boolean => timedOut || cancelled.aborted || signal.aborted;
    try {
      while (!isOver() && !(await changed())) {
        // If the host was written during the read, the read may have missed it, so read again without waiting.
        if (!notified && !isOver()) await notifier.wait(cancelled);
        notified = false;
      }
    } finally {
      cancelTimeout();
      unregister();
    }
  }

  #register(host: string, wake: () => void): () => void {
    const waiting = this.#byHost.get(host) ?? new Set();
    this.#byHost.set(host, waiting.add(wake));
    return () => {
      waiting.delete(wake);
      if (waiting.size === 0) this.#byHost.delete(host);
    };
  }
}
