import type { Logger } from 'pino';

export interface Clock {
  /** Milliseconds since 1970. It may jump forwards or backwards. */
  now(): number;
  /** Calls back once after the delay, unless the returned function is called first. */
  after(delayMs: number, callback: () => void): () => void;
  /** Wraps work that takes real time, such as a worker thread's. A virtual clock waits for it to end. */
  during<Value>(work: Promise<Value>): Promise<Value>;
}

export const systemClock: Clock = {
  now: Date.now,
  after(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
  during: (work) => work,
};

export interface Context {
  readonly clock: Clock;
  /** A number from 0 up to, but not including, 1. */
  readonly random: () => number;
  readonly logger: Logger;
  /** Aborted when the work should stop. */
  readonly signal: AbortSignal;
}

export interface Service {
  /** Whether the service could do its job right now. */
  readonly ready: boolean;
  /** Resolves after a clean stop, once the context's signal aborts. Rejects on an error that retrying can't fix. */
  run(): Promise<void>;
}

export function randomId({ random }: Context): string {
  return Math.floor(random() * Number.MAX_SAFE_INTEGER).toString(36);
}
