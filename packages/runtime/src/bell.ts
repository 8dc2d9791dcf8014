import type { Clock } from './clock.ts';

/** Wakes those who wait for a condition. A ring is not remembered, so check the condition before waiting. */
export class Bell {
  readonly #clock: Clock;
  readonly #waiters = new Set<() => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  ring(): void {
    for (const wake of this.#waiters) wake();
  }

  /** Calls back at every ring, until the returned function is called. */
  listen(listener: () => void): () => void {
    this.#waiters.add(listener);
    return () => this.#waiters.delete(listener);
  }

  /** Resolves at the next ring, the abort or the timeout, whichever is first. It never rejects. */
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

  /** Resolves once the condition holds at a ring. Rejects with the signal's reason if it aborts first. */
  async until(condition: () => boolean, signal: AbortSignal): Promise<void> {
    while (!condition()) {
      signal.throwIfAborted();
      await this.wait(signal);
    }
  }
}
