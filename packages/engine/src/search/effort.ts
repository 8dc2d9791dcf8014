/** A step costs as much as the providers times the demands that it looks at. A million take about a second. */
const PER_SEARCH = 1_000_000;
const PER_DECISION = 5_000_000;
/** What each search may still spend after the decision's share is gone. */
const AT_LEAST = 500;

/** Bounds the backtracking for one request, so that a hard one can't hold up a scheduler for each host in turn. */
export class Effort {
  #left = PER_DECISION;
  /** Whether any search gave up, so that finding nothing proves nothing. */
  cut = false;

  get allowance(): number {
    return Math.min(PER_SEARCH, Math.max(this.#left, AT_LEAST));
  }

  spend(amount: number): void {
    this.#left -= amount;
  }
}
