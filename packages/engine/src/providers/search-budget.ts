import type { SlicedSearch } from '../slices/sliced-search.ts';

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
  readonly search: SlicedSearch | undefined;

  constructor(search?: SlicedSearch) {
    this.search = search;
  }

  get searchLimit(): number {
    return Math.min(MAX_PER_SEARCH, Math.max(this.#left, MIN_PER_SEARCH));
  }

  /** See `SlicedSearch.check`. Without `done`, it is for one large step. */
  checkSlice(done?: number): void {
    // A provider search that gave up is not cached, so after one a later slice would get no further.
    if (!this.hitLimit) this.search?.check(done);
  }

  spend(steps: number): void {
    this.#left -= steps;
  }
}
