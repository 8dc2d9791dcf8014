import { Heap, type HeapItem } from '@berth/base';
import type { Fleet, Host, Provider } from '@berth/state';
import type { SearchBudget } from '../providers/search-budget.ts';
import type { CacheEntry } from '../selection/shape-cache.ts';
import { type CostBound, isCheaper } from './preemption-cost.ts';

const BYTES_PER_HOST = 250;

/** A host where preemption might succeed, and a lower bound on its cost. */
export interface RankedHost extends HeapItem {
  host: Host;
  bound: CostBound;
  /** Whether the host is known to pass the match constraints. They are checked lazily, when the host is visited. */
  matches: boolean;
}

/** The hosts for one request shape, ordered by preemption cost bound. Only hosts that changed are recomputed. */
export class PreemptionRanking implements CacheEntry {
  readonly #heap = new Heap<RankedHost>((a, b) => isCheaper(a.bound.cost, b.bound.cost));
  readonly #byRoot = new Map<Provider, RankedHost>();
  /** The hosts that the last traversal has set aside, like those that failed the match constraints. */
  readonly #toDrop: Provider[] = [];
  readonly #fleet: Fleet;
  /** The roots that had changed by `#version`, and whose bounds are still to be computed. */
  #outdated: Provider[] = [];
  #version = 0;
  #removalCount: number;

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
    this.#removalCount = fleet.removalCount;
  }

  get bytes(): number {
    return BYTES_PER_HOST * this.#byRoot.size;
  }

  /** Leaves out a host of the current traversal until it changes. */
  setAside({ root }: Host): void {
    this.#toDrop.push(root);
  }

  /** Yields hosts by ascending bound. During the traversal, the fleet may only change inside `untracked`. */
  *inOrder(
    boundOn: (host: Host) => CostBound | undefined,
    matches: (host: Host) => boolean,
    budget: SearchBudget,
  ): Generator<RankedHost> {
    const fleet = this.#fleet;
    for (const root of this.#toDrop.splice(0)) this.#drop(root);
    // `changedSince` doesn't report removed hosts.
    if (fleet.removalCount !== this.#removalCount)
      for (const root of this.#byRoot.keys()) if (!root.ownTree) this.#drop(root);
    this.#removalCount = fleet.removalCount;
    this.#updateOutdated(boundOn, budget);
    this.#outdated = fleet.changedSince(this.#version).reverse();
    this.#version = fleet.version;
    this.#updateOutdated(boundOn, budget);
    for (const ranked of this.#heap.inOrder()) {
      ranked.matches ||= matches(ranked.host);
      if (ranked.matches) yield ranked;
      else this.setAside(ranked.host);
    }
  }

  #updateOutdated(boundOn: (host: Host) => CostBound | undefined, budget: SearchBudget): void {
    const outdated = this.#outdated;
    for (let done = 0; outdated.length > 0; outdated.pop()) {
      budget.checkSlice(done++);
      const root = outdated[outdated.length - 1] as Provider;
      const host = root.ownTree?.report.shared ? undefined : root.ownTree;
      const bound = host && boundOn(host);
      if (bound) this.#put(host, bound);
      else this.#drop(root);
    }
  }

  #put(host: Host, bound: CostBound): void {
    let ranked = this.#byRoot.get(host.root);
    if (ranked) {
      ranked.host = host;
      ranked.bound = bound;
      ranked.matches = false;
    } else {
      ranked = { host, bound, matches: false, heapIndex: -1 };
      this.#byRoot.set(host.root, ranked);
    }
    this.#heap.put(ranked);
  }

  #drop(root: Provider): void {
    const ranked = this.#byRoot.get(root);
    if (!ranked) return;
    this.#heap.remove(ranked);
    this.#byRoot.delete(root);
  }
}
