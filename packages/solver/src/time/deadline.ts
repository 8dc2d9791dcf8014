/** The longest that one step may block the main thread, which must keep sending heartbeats. */
export const MAX_BLOCKING_MS = 2000;

/**
 * Milliseconds on a clock that all threads share. A budget limits real work, so this is real time even when the
 * services run on a virtual clock.
 */
export function now(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}

/** The time at which `share` of the time remaining until `deadline` will have passed. */
export function partWayTo(deadline: number, share: number): number {
  const start = now();
  return start + (deadline - start) * share;
}

/** Resolves to the result of `work`, or to false once the deadline has passed. */
export async function raceDeadline<Result>(deadline: number, work: Promise<Result>): Promise<Result | false> {
  let timer: NodeJS.Timeout | undefined;
  // If this thread was blocked, the result may be queued too. setImmediate lets it win the race.
  const late = new Promise<false>((resolve) => {
    timer = setTimeout(() => setImmediate(resolve, false), Math.max(0, deadline - now()));
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}
