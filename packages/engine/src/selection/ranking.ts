import { Heap, type HeapItem } from '@berth/base';
import type { Host, Provider } from '@berth/state';
import type { PoolSplit } from '../providers/pool-splits.ts';
import {
  byCost,
  type Candidate,
  hostSideCandidates,
  type PlacementContext,
  poolSideCost,
  totalCostOf,
} from '../scoring/candidates.ts';
import type { HostTable } from './host-table.ts';
import { LowerBounds, UNKNOWN } from './lower-bounds.ts';
import type { CacheEntry } from './shape-cache.ts';

const BYTES_PER_SLOT = 18;
const BYTES_PER_ENTRY = 200;
const NO_CANDIDATE = { cost: Number.POSITIVE_INFINITY };

/** The hosts that take the same units from the same pools. Most fleets have a single bucket, without pools. */
interface SplitBucket extends HeapItem {
  readonly key: string;
  readonly split: PoolSplit;
  /** Ordered by host-side cost, which a change to a pool doesn't affect. */
  readonly entries: Heap<CachedCandidate>;
  /** Undefined while the pools lack the capacity. */
  poolCost: number | undefined;
}

interface CachedCandidate extends Candidate, HeapItem {
  readonly bucket: SplitBucket;
}

/** A candidate that the traversal may yield next, with its total cost. */
interface FrontierNode extends Candidate, HeapItem {
  /** Absent for a candidate that was computed during this traversal. */
  readonly entry?: CachedCandidate;
}

/**
 * All candidates for one request shape, ordered by cost and evaluated lazily. A changed host only gets a new lower
 * bound. The rules run when that bound is the lowest, and their result is cached until the host changes again.
 */
export class Ranking implements CacheEntry {
  /** Set for the duration of each update, so that it stays true if a rule throws midway. */
  isInvalid = false;
  readonly #table: HostTable;
  readonly #bounds: LowerBounds;
  readonly #buckets = new Map<string, SplitBucket>();
  readonly #bucketsByPool = new Map<Provider, Set<SplitBucket>>();
  /** The buckets that have a feasible candidate, ordered by their best one. */
  readonly #feasibleBuckets = new Heap<SplitBucket>((a, b) =>
    precedes(frontierNodeOf(a.entries.first), frontierNodeOf(b.entries.first)),
  );
  readonly #entries = new Map<number, CachedCandidate[]>();
  /** The last traversal's new candidates. Caching them is deferred, since most are chosen and so change at once. */
  readonly #uncached: Array<readonly [slot: number, candidates: readonly Candidate[]]> = [];
  /** Slots and pools whose provider search ran out of budget. They are retried on every traversal. */
  readonly #slotsAtLimit: number[] = [];
  readonly #poolsAtLimit = new Set<Provider>();
  #position = 0;

  constructor(table: HostTable) {
    this.#table = table;
    this.#bounds = new LowerBounds(table);
  }

  get bytes(): number {
    return BYTES_PER_SLOT * this.#table.size + BYTES_PER_ENTRY * this.#entries.size;
  }

  /** Yields the candidates cheapest first, by best-first traversal. The fleet must not change meanwhile. */
  *inOrder(context: PlacementContext): Generator<Candidate> {
    this.isInvalid = true;
    this.#catchUp(context);
    const frontier = new Heap<FrontierNode>(precedes);
    const expand = (entry: CachedCandidate | undefined): void => {
      const node = frontierNodeOf(entry);
      if (node) frontier.put(node);
    };
    expand(this.#feasibleBuckets.first?.entries.first);
    for (let node = this.#next(frontier, context); node; node = this.#next(frontier, context)) {
      yield node;
      frontier.remove(node);
      const { entry } = node;
      entry?.bucket.entries.childrenOf(entry).forEach(expand);
      if (entry?.heapIndex === 0)
        for (const bucket of this.#feasibleBuckets.childrenOf(entry.bucket)) expand(bucket.entries.first);
    }
  }

  /** Evaluates hosts until no lower bound can beat the frontier's best candidate, and returns that candidate. */
  #next(frontier: Heap<FrontierNode>, context: PlacementContext): FrontierNode | undefined {
    this.isInvalid = true;
    for (;;) {
      const slot = this.#bounds.popBetterThan(frontier.first ?? NO_CANDIDATE, context);
      if (slot < 0) break;
      const candidates = this.#candidatesAt(slot, context, true);
      if (candidates.length > 0) this.#uncached.push([slot, candidates]);
      for (const { host, split, cost, picks } of candidates) frontier.put({ host, split, cost, picks, heapIndex: -1 });
    }
    this.isInvalid = false;
    return frontier.first;
  }

  #catchUp(context: PlacementContext): void {
    const table = this.#table;
    for (const [slot, candidates] of this.#uncached.splice(0))
      if ((table.changedAt[slot] as number) <= this.#position) this.#cache(slot, candidates, context);
    this.#position = table.position;
    const changed = this.#bounds.catchUp(context);
    if (this.#entries.size > 0) for (const slot of changed) this.#invalidate(slot, context);
    for (const slot of this.#slotsAtLimit.splice(0)) {
      this.#invalidate(slot, context);
      this.#bounds.putBack(slot);
    }
    for (const pool of [...this.#poolsAtLimit]) this.#rescoreBucketsOf(pool, context);
    // Hosts without a lower bound must be evaluated now.
    const nextUnbounded = (): number => this.#bounds.popBetterThan({ cost: UNKNOWN }, context);
    for (let slot = nextUnbounded(); slot >= 0; slot = nextUnbounded())
      this.#cache(slot, this.#candidatesAt(slot, context, false), context);
  }

  #candidatesAt(slot: number, context: PlacementContext, keepPicks: boolean): Candidate[] {
    const { budget } = context;
    const wasTruncated = budget.hitLimit;
    budget.hitLimit = false;
    const candidates = hostSideCandidates(this.#table.hostAt(slot) as Host, context, keepPicks);
    if (budget.hitLimit) this.#slotsAtLimit.push(slot);
    budget.hitLimit ||= wasTruncated;
    return candidates;
  }

  #invalidate(slot: number, context: PlacementContext): void {
    if (this.#bucketsByPool.size > 0) this.#rescoreBucketsOf(this.#table.roots[slot] as Provider, context);
    const entries = this.#entries.get(slot);
    if (!entries) return;
    this.#entries.delete(slot);
    for (const entry of entries) {
      entry.bucket.entries.remove(entry);
      this.#reorder(entry.bucket);
      this.#dropIfEmpty(entry.bucket);
    }
  }

  #cache(slot: number, candidates: readonly Candidate[], context: PlacementContext): void {
    const entries = candidates.map(({ host, split, cost, partialCost }): CachedCandidate => {
      const bucket = this.#bucketOf(split, context);
      const entry = { host, split: bucket.split, cost, partialCost, bucket, heapIndex: -1 };
      bucket.entries.put(entry);
      this.#reorder(bucket);
      return entry;
    });
    if (entries.length > 0) this.#entries.set(slot, entries);
  }

  #rescoreBucketsOf(pool: Provider, context: PlacementContext): void {
    this.#poolsAtLimit.delete(pool);
    for (const bucket of this.#bucketsByPool.get(pool) ?? []) {
      bucket.poolCost = this.#poolCostOf(bucket.split, context);
      this.#reorder(bucket);
    }
  }

  #poolCostOf(split: PoolSplit, context: PlacementContext): number | undefined {
    const cost = poolSideCost(split, context);
    if (context.budget.hitLimit) for (const pool of split.pools) this.#poolsAtLimit.add(pool);
    return cost;
  }

  #reorder(bucket: SplitBucket): void {
    if (frontierNodeOf(bucket.entries.first)) this.#feasibleBuckets.put(bucket);
    else this.#feasibleBuckets.remove(bucket);
  }

  #bucketOf(split: PoolSplit, context: PlacementContext): SplitBucket {
    const key = split.pools.length === 0 ? '' : JSON.stringify([split.fromPools, split.pools.map(({ name }) => name)]);
    const known = this.#buckets.get(key);
    if (known) return known;
    const bucket = {
      key,
      split,
      entries: new Heap<CachedCandidate>(precedes),
      poolCost: this.#poolCostOf(split, context),
      heapIndex: -1,
    };
    this.#buckets.set(key, bucket);
    for (const pool of split.pools)
      this.#bucketsByPool.set(pool, (this.#bucketsByPool.get(pool) ?? new Set()).add(bucket));
    return bucket;
  }

  #dropIfEmpty(bucket: SplitBucket): void {
    if (bucket.entries.first) return;
    this.#buckets.delete(bucket.key);
    for (const pool of bucket.split.pools) this.#bucketsByPool.get(pool)?.delete(bucket);
  }
}

function frontierNodeOf(entry: CachedCandidate | undefined): FrontierNode | undefined {
  if (entry?.bucket.poolCost === undefined) return undefined;
  const cost = totalCostOf(entry, entry.bucket.poolCost);
  return { host: entry.host, split: entry.split, cost, entry, heapIndex: -1 };
}

function precedes(a: Candidate | undefined, b: Candidate | undefined): boolean {
  return a !== undefined && (b === undefined || byCost(a, b) < 0);
}
