import type { Clock } from './context.ts';

/** A condition variable for async code. A notification is not remembered, so check the condition before waiting. */
export class Notifier {
  readonly #clock: Clock;
  readonly #waiters = new Set<() => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  notify(): void {
    for (const wake of this.#waiters) wake();
  }

  /** Calls the listener at every notification, until the returned function is called. */
  listen(listener: () => void): () => void {
    this.#waiters.add(listener);
    return () => this.#waiters.delete(listener);
  }

  /** Resolves at the next notification, the abort or the timeout, whichever is first. It never rejects. */
  wait(signal: AbortSignal, timeoutMs?: number): Promise<void> {
    if (signal.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#waiters.delete(wake);
        signal.removeEventListener('abort', wake);
        cancelTimeout?.();
        resolve();
      };
      const cancelTimeout = timeoutMs === undefined ? undefined : this.#clock.after(timeoutMs, wake);
      signal.addEventListener('abort', wake);
      this.#waiters.add(wake);
    });
  }

  /** Resolves once the condition holds, checked now and at each notification. Rejects if the signal aborts. */
  async until(condition: () => boolean, signal: AbortSignal): Promise<void> {
    while (!condition()) {
      signal.throwIfAborted();
      await this.wait(signal);
    }
  }
}
