import { Bell } from './bell.ts';
import type { Context } from './context.ts';

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 2000;
const LOG_EVERY = 15;

/** A fault that waiting can't cure. Its message is written for the operator. */
export class FatalError extends Error {}

/**
 * Repeats an attempt until it succeeds, logging "waiting for <what>" meanwhile. A service outlasts any outage,
 * so only the delay is bounded. Rejects on a FatalError, or when the context's signal aborts.
 */
export async function persist<T>(
  what: string,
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
      // A TypeError is more likely a bug than an outage, so its stack is kept.
      const err = error instanceof TypeError ? error : undefined;
      // An attempt may serve for days before it fails, so a new cause is not kept waiting for its turn.
      if (cause !== lastCause || failures % LOG_EVERY === 0)
        logger.warn({ cause, err }, `waiting for ${what}`);
      lastCause = cause;
    }
    await new Bell(clock).wait(signal, Math.min(FIRST_DELAY_MS * 2 ** failures, LONGEST_DELAY_MS));
    signal.throwIfAborted();
  }
}
