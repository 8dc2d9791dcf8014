import type { AssignmentsDocument } from '@berth/contracts';
import retry from 'p-retry';
import { BACKOFF, type CallOptions, type Calls } from './calls.ts';
import { type BerthError, NoAnswer, Rejected } from './errors.ts';

/** The gateway holds a poll for 30 s. */
const POLL_TIMEOUT_MS = 45_000;

export interface FollowOptions {
  /** Ends the loop quietly. */
  readonly signal?: AbortSignal;
  /** Hears why there is no list just now. It is asked for again within seconds. */
  readonly onWait?: (error: BerthError) => void;
}

type Read = (after: number | undefined, options: CallOptions) => Promise<AssignmentsDocument>;

export async function* followAssignments(
  read: Read,
  calls: Calls,
  options: FollowOptions,
): AsyncIterable<AssignmentsDocument> {
  const signal = calls.signalOf(options);
  let revision: number | undefined;
  const shouldRetry = ({ error }: { error: Error }): boolean => {
    if (!isPassing(error)) return false;
    // The cell that comes back may be another, with other work under the same revision.
    revision = undefined;
    options.onWait?.(error);
    return true;
  };
  const poll = (): Promise<AssignmentsDocument> =>
    read(revision, { signal: options.signal, timeoutMs: POLL_TIMEOUT_MS, retries: 0 });
  try {
    for (;;) {
      const document = await retry(poll, {
        ...BACKOFF,
        retries: Number.POSITIVE_INFINITY,
        shouldRetry,
        signal,
      });
      if (document.revision === revision) continue;
      revision = document.revision;
      yield document;
    }
  } catch (error) {
    if (!calls.wasEnded(options)) throw error;
  }
}

function isPassing(error: Error): error is BerthError {
  return error instanceof NoAnswer || (error instanceof Rejected && error.code === 'unknown-provider');
}
