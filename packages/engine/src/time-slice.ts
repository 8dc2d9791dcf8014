// Work that visits many hosts keeps its results in the engine's caches as it goes. So it can stop at any host, and a
// later call with the same request gets further. The call that finishes sees one state of the fleet, as any other does.

/** The clock is read once for this many steps, and a loop with fewer is never stopped. */
const STEPS_PER_READING = 16;

/** Thrown out of the engine, with the fleet as it was before the call. Repeat the call in a later slice. */
export class SliceEnded extends Error {}

/** Limits the time that calls of the engine spend on work that they can resume. */
export class TimeSlice {
  readonly #now: () => number;
  #leftMs: number;
  #readAt = 0;

  constructor(lengthMs: number, now: () => number) {
    this.#leftMs = lengthMs;
    this.#now = now;
  }

  /** Call it in each turn of a loop, with the number of steps done, at a point where the loop may be left. */
  check(done: number): void {
    if (done % STEPS_PER_READING !== 0 || done === 0) return;
    const now = this.#now();
    if (done > STEPS_PER_READING) this.#leftMs -= Math.max(0, now - this.#readAt);
    this.#readAt = now;
    if (this.#leftMs < 0) throw new SliceEnded();
  }
}
