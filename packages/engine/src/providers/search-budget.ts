/** One backtracking step costs providers × demands units. A million units take about a second. */
const MAX_PER_SEARCH = 1_000_000;
const MAX_PER_REQUEST = 5_000_000;
/** What each search may still spend once the request's budget is used up. */
const MIN_PER_SEARCH = 500;

/** Limits backtracking for one request, so that a hard request can't stall the scheduler on host after host. */
export class SearchBudget {
  #left = MAX_PER_REQUEST;
  /** Whether any search hit its limit. If so, finding no placement doesn't prove that none exists. */
  truncated = false;

  get searchLimit(): number {
    return Math.min(MAX_PER_SEARCH, Math.max(this.#left, MIN_PER_SEARCH));
  }

  spend(amount: number): void {
    this.#left -= amount;
  }
}
