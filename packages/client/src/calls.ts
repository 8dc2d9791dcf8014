import { setMaxListeners } from 'node:events';
import { describeIssues } from '@berth/contracts';
import { systemClock } from '@berth/runtime';
import retry from 'p-retry';
import { z } from 'zod';
import { within } from './deadline.ts';
import { BerthError, NoAnswer } from './errors.ts';

export const BACKOFF = { minTimeout: 100, maxTimeout: 2000, randomize: true };
/** Half the time for which a cell remembers an id. A later copy might take effect a second time. */
const LONGEST_RETRY_MS = 300_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Patience {
  /** How long a call may take, with all its retries. 60 s by default. */
  readonly timeoutMs?: number;
  /** How often a call that got no answer is made again, where that is safe. 5 by default, over some 5 s. */
  readonly retries?: number;
}

export interface CallOptions extends Patience {
  /** Ends the call with the signal's reason. A message that has been sent may still take effect. */
  readonly signal?: AbortSignal;
}

export interface Call<Value> {
  readonly attempt: (signal: AbortSignal) => Promise<Value>;
  /** Whether a second copy is harmless. If not, it is made again only while none has reached the cell. */
  readonly repeatable: boolean;
  readonly id?: string;
}

export const patienceFields = {
  timeoutMs: z.number().positive().max(LONGEST_TIMER_MS).default(60_000),
  retries: z.int().min(0).or(z.literal(Number.POSITIVE_INFINITY)).default(5),
};
const patience = z.object(patienceFields);

/** Gives the calls of one client their deadlines and retries, and ends them all at its close. */
export class Calls {
  readonly #defaults: Patience;
  readonly #closing = new AbortController();
  readonly #closedError = new BerthError('closed', 'the client was closed');

  constructor(defaults: Patience) {
    this.#defaults = patienceOf(defaults);
    setMaxListeners(0, this.#closing.signal);
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** With a reason, the client has failed for good. */
  close(reason: Error = this.#closedError): void {
    this.#closing.abort(reason);
  }

  /** Whether the caller has asked for the end. */
  wasEnded({ signal }: CallOptions): boolean {
    return signal?.aborted || this.closed.reason === this.#closedError;
  }

  signalOf({ signal }: CallOptions): AbortSignal {
    return signal ? AbortSignal.any([signal, this.closed]) : this.closed;
  }

  async make<Value>({ attempt, repeatable, id }: Call<Value>, options: CallOptions = {}): Promise<Value> {
    const { timeoutMs, retries } = patienceOf({
      timeoutMs: options.timeoutMs ?? this.#defaults.timeoutMs,
      retries: options.retries ?? this.#defaults.retries,
    });
    let [unsent, lastFailure] = [true, ''];
    const overdue = (): Error =>
      new NoAnswer('timeout', `no answer within ${timeoutMs / 1000} s${lastFailure}`);
    const shouldRetry = ({ error }: { error: Error }): boolean => {
      if (!(error instanceof NoAnswer)) return false;
      unsent &&= error.unsent;
      lastFailure = `: ${error.message}`;
      return repeatable || unsent;
    };
    const persist = (signal: AbortSignal): Promise<Value> =>
      retry(() => attempt(signal), {
        ...BACKOFF,
        maxRetryTime: LONGEST_RETRY_MS,
        retries,
        shouldRetry,
        signal,
      });
    try {
      return await within(timeoutMs, overdue, persist, {
        clock: systemClock,
        signal: this.signalOf(options),
      });
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      throw new NoAnswer(error.code, error.message, { unsent: unsent && error.unsent, id });
    }
  }
}

function patienceOf(given: Patience): Required<Patience> {
  const parsed = patience.safeParse(given);
  if (!parsed.success) throw new BerthError('invalid', describeIssues(parsed.error).message);
  return parsed.data;
}
