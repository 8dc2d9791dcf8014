/** The longest that one step may hold the main thread, which has heartbeats to send. */
export const LONGEST_STRETCH_MS = 2000;

/**
 * Milliseconds on a clock that all threads share. A budget bounds real work, so it is real time even where the
 * services run on a virtual clock.
 */
export function now(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}

/** The moment at which a share of the time that is left will have passed. */
export function partWayTo(deadline: number, share: number): number {
  const start = now();
  return start + (deadline - start) * share;
}

/** The work's result, or false once the deadline has passed. */
export async function until<Value>(deadline: number, work: Promise<Value>): Promise<Value | false> {
  let timer: NodeJS.Timeout | undefined;
  // When this thread was held up, the work's answer may be waiting too. The immediate lets it in first.
  const late = new Promise<false>((resolve) => {
    timer = setTimeout(() => setImmediate(resolve, false), Math.max(0, deadline - now()));
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}
