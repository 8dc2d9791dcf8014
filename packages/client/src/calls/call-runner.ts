import { setMaxListeners } from 'node:events';
import { describeIssues } from '@berth/api';
import { type Context, systemClock } from '@berth/base';
import retry from 'p-retry';
import { z } from 'zod';
import { BerthError, NoAnswer } from './errors.ts';

export const BACKOFF = { minTimeout: 100, maxTimeout: 2000, randomize: true };
/** Half of the time for which a cell remembers a request id. A later retry might take effect a second time. */
const MAX_RETRY_MS = 300_000;
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface CallLimits {
  /** How long a call may take, including all of its retries. 60 s by default. */
  readonly timeoutMs?: number;
  /** How many times an unanswered call is retried, where that is safe. 5 by default, which takes about 5 s. */
  readonly retries?: number;
}

export interface CallOptions extends CallLimits {
  /** Ends the call with the signal's reason. A message that has already been sent may still take effect. */
  readonly signal?: AbortSignal;
}

export interface Call<Value> {
  readonly attempt: (signal: AbortSignal) => Promise<Value>;
  /** Whether a duplicate is harmless. If not, the call is retried only while no attempt can have reached the cell. */
  readonly repeatable: boolean;
  readonly id?: string;
}

export const callLimitFields = {
  timeoutMs: z.number().positive().max(MAX_TIMER_MS).default(60_000),
  retries: z.int().min(0).or(z.literal(Number.POSITIVE_INFINITY)).default(5),
};
const callLimits = z.object(callLimitFields);

/** Runs one client's calls with their timeouts and retries, and aborts them all when the client closes. */
export class CallRunner {
  readonly #defaults: CallLimits;
  readonly #closing = new AbortController();
  readonly closed: AbortSignal = this.#closing.signal;
  readonly #closedError = new BerthError('closed', 'the client was closed');

  constructor(defaults: CallLimits) {
    this.#defaults = parseLimits(defaults);
    setMaxListeners(0, this.closed);
  }

  /** Pass a reason if the client has failed permanently. */
  close(reason: Error = this.#closedError): void {
    this.#closing.abort(reason);
  }

  /** Whether the caller ended the call, by its signal or by closing the client. */
  wasCancelled({ signal }: CallOptions): boolean {
    return signal?.aborted || this.closed.reason === this.#closedError;
  }

  signalOf({ signal }: CallOptions): AbortSignal {
    return signal ? AbortSignal.any([signal, this.closed]) : this.closed;
  }

  async run<Value>({ attempt, repeatable, id }: Call<Value>, options: CallOptions = {}): Promise<Value> {
    const { timeoutMs, retries } = parseLimits({
      timeoutMs: options.timeoutMs ?? this.#defaults.timeoutMs,
      retries: options.retries ?? this.#defaults.retries,
    });
    let [unsent, lastFailure] = [true, ''];
    const timeoutError = (): Error => new NoAnswer('timeout', `no answer within ${timeoutMs / 1000} s${lastFailure}`);
    const shouldRetry = ({ error }: { error: Error }): boolean => {
      if (!(error instanceof NoAnswer)) return false;
      unsent &&= error.unsent;
      lastFailure = `: ${error.message}`;
      return repeatable || unsent;
    };
    const withRetries = (signal: AbortSignal): Promise<Value> =>
      retry(() => attempt(signal), { ...BACKOFF, maxRetryTime: MAX_RETRY_MS, retries, shouldRetry, signal });
    const timing = { clock: systemClock, signal: this.closed };
    try {
      return await withTimeout(timeoutMs, timeoutError, withRetries, timing, options.signal);
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      throw new NoAnswer(error.code, error.message, { unsent: unsent && error.unsent, id });
    }
  }
}

function parseLimits(given: CallLimits): Required<CallLimits> {
  const parsed = callLimits.safeParse(given);
  if (!parsed.success) throw new BerthError('invalid', describeIssues(parsed.error).message);
  return parsed.data;
}

export type Timing = Pick<Context, 'clock' | 'signal'>;

/**
 * Runs `work` with a signal that aborts with either of the others, or after the timeout with `timeoutError()` as the
 * reason. `AbortSignal.any` would keep a little memory for each call on Node 20, for as long as those live.
 */
export async function withTimeout<Value>(
  timeoutMs: number,
  timeoutError: () => Error,
  work: (signal: AbortSignal) => Promise<Value>,
  { clock, signal }: Timing,
  another?: AbortSignal,
): Promise<Value> {
  const signals = another ? [another, signal] : [signal];
  for (const each of signals) each.throwIfAborted();
  const stop = new AbortController();
  const forwardAbort = (): void => stop.abort(signals.find(({ aborted }) => aborted)?.reason);
  for (const each of signals) each.addEventListener('abort', forwardAbort);
  const cancelTimeout = clock.after(timeoutMs, () => stop.abort(timeoutError()));
  try {
    return await work(stop.signal);
  } finally {
    cancelTimeout();
    for (const each of signals) each.removeEventListener('abort', forwardAbort);
  }
}
