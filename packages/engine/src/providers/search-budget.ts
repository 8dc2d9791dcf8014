import type { TimeSlice } from '../time-slice.ts';

/** In steps. One node of a provider search takes providers × demands steps, and a million take about a second. */
const MAX_PER_SEARCH = 1_000_000;
const MAX_PER_REQUEST = 5_000_000;
/** What each search may still spend once the request's budget is used up. */
const MIN_PER_SEARCH = 500;

/** Limits backtracking for one request, so that a hard request can't stall the scheduler on host after host. */
export class SearchBudget {
  #left = MAX_PER_REQUEST;
  /** Whether any search hit its limit. If so, finding no placement doesn't prove that none exists. */
  hitLimit = false;
  readonly #slice: TimeSlice | undefined;

  constructor(slice?: TimeSlice) {
    this.#slice = slice;
  }

  get searchLimit(): number {
    return Math.min(MAX_PER_SEARCH, Math.max(this.#left, MIN_PER_SEARCH));
  }

  /** See `TimeSlice.check`. A search that gave up is not cached, so after one a later slice would get no further. */
  checkSlice(done: number): void {
    if (!this.hitLimit) this.#slice?.check(done);
  }

  spend(steps: number): void {
    this.#left -= steps;
  }
}
