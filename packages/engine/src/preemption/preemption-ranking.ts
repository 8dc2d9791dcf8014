import { Heap, type HeapItem } from '@berth/base';
import type { Fleet, Host, Provider } from '@berth/state';
import type { CacheEntry } from '../selection/shape-cache.ts';
import { type CostBound, isCheaper } from './preemption-cost.ts';

const BYTES_PER_HOST = 200;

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
  /** The hosts that failed the match constraints in the last traversal. */
  readonly #mismatched: Provider[] = [];
  readonly #fleet: Fleet;
  readonly #removalCount: number;
  #version = 0;

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
    this.#removalCount = fleet.removalCount;
  }

  get bytes(): number {
    return BYTES_PER_HOST * this.#byRoot.size;
  }

  /** `changedSince` doesn't report removed hosts, so a removal invalidates the whole ranking. */
  get isInvalid(): boolean {
    return this.#fleet.removalCount !== this.#removalCount;
  }

  /** Yields hosts by ascending bound. During the traversal, the fleet may only change inside `untracked`. */
  *inOrder(boundOn: (host: Host) => CostBound | undefined, matches: (host: Host) => boolean): Generator<RankedHost> {
    for (const root of this.#mismatched.splice(0)) this.#drop(root);
    for (const root of this.#fleet.changedSince(this.#version)) {
      const host = root.tree?.report.shared ? undefined : root.tree;
      const bound = host && boundOn(host);
      if (bound) this.#put(host, bound);
      else this.#drop(root);
    }
    this.#version = this.#fleet.version;
    for (const ranked of this.#heap.inOrder()) {
      ranked.matches ||= matches(ranked.host);
      if (ranked.matches) yield ranked;
      else this.#mismatched.push(ranked.host.root);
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
