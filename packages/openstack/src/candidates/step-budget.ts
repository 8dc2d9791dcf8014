/** A step is about one look at one provider for one demand. Ten million take about a second. */
const MAX_PER_REQUEST = 5_000_000;
const MAX_PER_TURN = 500_000;
/** Every turn has these free, so that a few hard trees don't hide the candidates of the others. */
const FREE_PER_TURN = 1000;

const OUT_OF_STEPS = new Error('out of steps');

/** Bounds the searches of one request. A turn is the search for one more candidate in one tree. */
export class StepBudget {
  /** If so, there may be candidates that were not found. */
  wasCutShort = false;
  steps = 0;
  #left = MAX_PER_REQUEST;
  #turnEnd = 0;

  /** Returns undefined if the search runs out of steps. */
  turn<Result>(search: () => Result): Result | undefined {
    const freeUntil = this.steps + FREE_PER_TURN;
    this.#turnEnd = freeUntil + Math.min(MAX_PER_TURN, Math.max(0, this.#left));
    try {
      return search();
    } catch (error) {
      if (error !== OUT_OF_STEPS) throw error;
      this.wasCutShort = true;
      return undefined;
    } finally {
      this.#left -= Math.max(0, this.steps - freeUntil);
    }
  }

  spend(steps: number): void {
    this.steps += steps;
    if (this.steps > this.#turnEnd) throw OUT_OF_STEPS;
  }
}
