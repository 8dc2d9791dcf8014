import pRetry from 'p-retry';
import { Bell } from './bell.ts';
import type { Context } from './context.ts';

const FIRST_DELAY_MS = 50;
const LONGEST_DELAY_MS = 2000;
const LOG_EVERY = 15;

/** A fault that waiting can't cure. Its message is written for the operator. */
export class FatalError extends Error {}

/**
 * Repeats an attempt until it succeeds, logging "waiting for <what>" meanwhile. A service outlasts any outage,
 * so only the delay is bounded. Rejects on a FatalError, or when the context's signal aborts.
 */
export function persist<T>(what: string, attempt: () => Promise<T>, context: Context): Promise<T> {
  const { clock, logger, signal } = context;
  return pRetry(attempt, {
    retries: Number.POSITIVE_INFINITY,
    // The pause is taken below, on the context's clock.
    minTimeout: 0,
    async onFailedAttempt({ error, attemptNumber }) {
      if (error instanceof FatalError) throw error;
      signal.throwIfAborted();
      if (attemptNumber % LOG_EVERY === 1) logger.warn({ cause: error.message }, `waiting for ${what}`);
      await new Bell(clock).wait(signal, Math.min(FIRST_DELAY_MS * 2 ** attemptNumber, LONGEST_DELAY_MS));
      signal.throwIfAborted();
    },
  });
}
