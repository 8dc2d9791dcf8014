import { runAtOnce, type Steps } from '@berth/base';
import { equivalenceKeyOf, type Needs } from '@berth/state';
import type { Progress, SlicedSearch } from '../slices/sliced-search.ts';

/** In steps. One node of a provider search takes providers × demands steps, and a million take about a second. */
const MAX_PER_SEARCH = 1_000_000;
const MAX_PER_REQUEST = 5_000_000;
/** What each search may still spend once the request's budget is used up. One that takes more is a long search. */
export const MIN_PER_SEARCH = 500;

/** The steps that searches of one kind have left. It is the same object in all slices of a decision. */
export class Balance {
  #stepsLeft = MAX_PER_REQUEST;

  get searchLimit(): number {
    return Math.min(MAX_PER_SEARCH, Math.max(this.#stepsLeft, MIN_PER_SEARCH));
  }

  get isUsedUp(): boolean {
    return this.#stepsLeft <= MIN_PER_SEARCH;
  }

  spend(steps: number): void {
    this.#stepsLeft -= steps;
  }
}

/** Limits backtracking for one request, so that a hard request can't occupy the scheduler on host after host. */
export class SearchBudget {
  /** Whether any search hit its limit. If so, finding no placement doesn't prove that none exists. */
  hitLimit = false;
  readonly search: SlicedSearch | undefined;
  readonly #needs: Needs;
  readonly #purpose: string;
  #forProviders: Balance | undefined;
  #forInstances: Balance | undefined;

  /** Each purpose has balances of its own, so that a search of the free capacity leaves steps for an eviction. */
  constructor(needs: Needs, purpose: string, search?: SlicedSearch) {
    this.#needs = needs;
    this.#purpose = purpose;
    this.search = search;
  }

  /** For the choice of providers. Those searches are kept over a restart, and so is what they have spent. */
  get forProviders(): Balance {
    this.#forProviders ??= this.#balanceIn(this.search?.lasting);
    return this.#forProviders;
  }

  /** For backtracking over a request's instances. */
  get forInstances(): Balance {
    this.#forInstances ??= this.#balanceIn(this.search?.progress);
    return this.#forInstances;
  }

  /** Call it after work that the explanation won't repeat, so that it still learns if that work was cut short. */
  rememberLimit(): void {
    if (this.hitLimit) this.search?.progress.nested(this.#keyFor('limited'));
  }

  get hasEverHitLimit(): boolean {
    return this.hitLimit || this.search?.progress.has(this.#keyFor('limited')) === true;
  }

  /** See `SlicedSearch.check`. Without `done`, it is for one large step. */
  checkSlice(done?: number): void {
    // Where searches hit their limit, no step is small.
    this.search?.check(this.hitLimit && done !== 0 ? undefined : done);
  }

  /**
   * Finishes a long search, in slices if the decision is. The key must tell its problem from all others. If an earlier
   * slice has begun or finished a search with that key, that one is used instead.
   */
  finish<Result>(key: string, steps: Steps<Result>): Result {
    const { search } = this;
    // Once the budget is used up, a search ends at its next step. Keeping none of those bounds what is kept.
    const isKept = search && (!this.forProviders.isUsedUp || search.lasting.has(key));
    return isKept ? search.run(key, () => steps, search.lasting) : runAtOnce(steps);
  }

  /** Most decisions never backtrack, and so never look one up. */
  #balanceIn(progress: Progress | undefined): Balance {
    return progress?.of(this.#keyFor(this.#purpose), () => new Balance()) ?? new Balance();
  }

  #keyFor(kind: string): string {
    return `budget ${kind} ${equivalenceKeyOf(this.#needs, 1)}`;
  }
}
