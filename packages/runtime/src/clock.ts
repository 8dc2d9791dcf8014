export interface Clock {
  /** Milliseconds since 1970. It may jump either way. */
  now(): number;
  /** Calls back once after the delay, unless the returned function is called first. */
  after(delayMs: number, callback: () => void): () => void;
  /** Marks work that ends in its own time, such as another thread's. A virtual clock stands still until it has. */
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
