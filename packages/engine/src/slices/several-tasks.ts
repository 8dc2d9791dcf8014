// A search among several tasks keeps no progress, so only the passes over all hosts, which come first, are in slices.
import { equivalenceKeyOf, type Needs } from '@berth/state';
import type { SlicedSearch } from './sliced-search.ts';

/** A failure is kept, since an explanation in slices follows. */
export function arrangeInSlices<Result>(
  search: SlicedSearch | undefined,
  key: string,
  prepare: () => void,
  work: () => Result | undefined,
): Result | undefined {
  if (!search?.isStoppable) return work();
  const state = search.progress.of(key, () => ({ hasFailed: false }));
  if (state.hasFailed) return undefined;
  prepare();
  const result = search.unstoppable(work);
  state.hasFailed = result === undefined;
  search.resumed();
  return result;
}

/** Lets `fill` fill a cache for each distinct definition. */
export function prepareInSlices(
  search: SlicedSearch | undefined,
  cache: string,
  all: readonly Needs[],
  fill: (needs: Needs) => unknown,
): void {
  if (!search) return;
  const state = search.progress.of(`prepared ${cache}`, () => ({ next: 0, done: new Set<string>() }));
  for (const needs of all.slice(state.next)) {
    const key = equivalenceKeyOf(needs, 1);
    if (!state.done.has(key)) fill(needs);
    state.done.add(key);
    state.next += 1;
    search.check();
  }
}
