import type { Context } from '@berth/runtime';

export type Timing = Pick<Context, 'clock' | 'signal'>;

/** Runs work whose signal also aborts after a time, with that error as its reason. */
export async function within<Value>(
  timeoutMs: number,
  overdue: () => Error,
  work: (signal: AbortSignal) => Promise<Value>,
  { clock, signal }: Timing,
): Promise<Value> {
  signal.throwIfAborted();
  const stop = new AbortController();
  const follow = (): void => stop.abort(signal.reason);
  signal.addEventListener('abort', follow);
  const cancelTimeout = clock.after(timeoutMs, () => stop.abort(overdue()));
  try {
    return await work(stop.signal);
  } finally {
    cancelTimeout();
    signal.removeEventListener('abort', follow);
  }
}
