import { AssertionError } from 'node:assert';
import type { Context } from './context.ts';
import { Notifier } from './notifier.ts';

const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 2000;
const FAILURES_PER_LOG_LINE = 15;

/** An error that retrying can't fix. Its message is written for the operator. */
export class FatalError extends Error {}

/**
 * Retries with exponential backoff until `attempt` succeeds, logging "waiting for <dependency>" meanwhile. A service
 * must survive an outage of any length, so only the delay is capped. Rejects on a FatalError, or when the context's
 * signal aborts.
 */
export async function retryForever<T>(
  dependency: string,
  attempt: () => Promise<T>,
  context: Context,
  onFailure?: () => void,
): Promise<T> {
  const { clock, logger, signal } = context;
  let lastCause: string | undefined;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof FatalError) throw error;
      signal.throwIfAborted();
      onFailure?.();
      const cause = error instanceof Error ? error.message : String(error);
      // These errors point to a bug rather than an outage, so their stack is logged.
      const err = error instanceof TypeError || error instanceof AssertionError ? error : undefined;
      // An attempt may run for days before it fails, so a new cause is always logged immediately.
      if (cause !== lastCause || failures % FAILURES_PER_LOG_LINE === 0)
        logger.warn({ cause, err }, `waiting for ${dependency}`);
      lastCause = cause;
    }
    await new Notifier(clock).wait(signal, Math.min(FIRST_DELAY_MS * 2 ** failures, MAX_DELAY_MS));
    signal.throwIfAborted();
  }
}
