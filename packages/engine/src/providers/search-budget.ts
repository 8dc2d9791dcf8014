import { runAtOnce, type Steps } from '@berth/base';
import { equivalenceKeyOf, type Needs } from '@berth/state';
import type { SlicedSearch } from '../slices/sliced-search.ts';

/** In steps. One node of a provider search takes providers × demands steps, and a million take about a second. */
const MAX_PER_SEARCH = 1_000_000;
const MAX_PER_REQUEST = 5_000_000;
/** What each search may still spend once the request's budget is used up. One that takes more is a long search. */
export const MIN_PER_SEARCH = 500;

interface Balance {
  stepsLeft: number;
}

/** Limits backtracking for one request, so that a hard request can't occupy the scheduler on host after host. */
export class SearchBudget {
  /** Whether any search hit its limit. If so, finding no placement doesn't prove that none exists. */
  hitLimit = false;
  readonly search: SlicedSearch | undefined;
  readonly #needs: Needs;
  #balance: Balance | undefined;

  constructor(needs: Needs, search?: SlicedSearch) {
    this.#needs = needs;
    this.search = search;
  }

  /** It is the same object in all slices of a decision. Most decisions never backtrack, and never look it up. */
  get balance(): Balance {
    const create = (): Balance => ({ stepsLeft: MAX_PER_REQUEST });
    this.#balance ??= this.search?.lasting.of(equivalenceKeyOf(this.#needs, 1), create) ?? create();
    return this.#balance;
  }

  get searchLimit(): number {
    return Math.min(MAX_PER_SEARCH, Math.max(this.balance.stepsLeft, MIN_PER_SEARCH));
  }

  get isUsedUp(): boolean {
    return this.searchLimit === MIN_PER_SEARCH;
  }

  /** See `SlicedSearch.check`. Without `done`, it is for one large step. */
  checkSlice(done?: number): void {
    this.search?.check(done);
  }

  spend(steps: number): void {
    this.balance.stepsLeft -= steps;
  }

  /**
   * Finishes a long search, in slices if the decision is. The key must tell its problem from all others. If an earlier
   * slice has begun or finished a search with that key, that one is used instead.
   */
  finish<Result>(key: string, steps: Steps<Result>): Result {
    const { search } = this;
    // Once the budget is used up, a search ends at its next step. Keeping none of those bounds what is kept.
    const isKept = search && (!this.isUsedUp || search.lasting.has(key));
    return isKept ? search.run(key, () => steps, search.lasting) : runAtOnce(steps);
  }
}
