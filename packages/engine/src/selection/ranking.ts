import { getOrInsert, Heap, type HeapItem } from '@berth/base';
import { byName, type Host, type Provider } from '@berth/state';
import type { PoolSplit } from '../providers/pool-splits.ts';
import type { Balance } from '../providers/search-budget.ts';
import {
  byCost,
  type Candidate,
  hostSideCandidates,
  type PlacementContext,
  poolSideCost,
  totalCostOf,
} from '../scoring/candidates.ts';
import { SliceEnded } from '../slices/sliced-search.ts';
import type { DomainIndex } from './domain-index.ts';
import type { HostTable } from './host-table.ts';
import { LowerBounds, UNKNOWN } from './lower-bounds.ts';
import type { CacheEntry } from './shape-cache.ts';
import { EXCLUDED } from './tournament-tree.ts';

const BYTES_PER_ENTRY = 250;
const NO_CANDIDATE = { cost: Number.POSITIVE_INFINITY };

/** The hosts of a domain that take the same units from the same pools. Most have a single bucket, without pools. */
interface SplitBucket extends HeapItem {
  readonly domain: number;
  readonly splitKey: string;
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
 * bound. The rules run when that bound is the lowest, and their result is cached until the host changes again. With
 * `domains`, each domain has an order of its own. Without, all hosts are in domain 0.
 */
export class Ranking implements CacheEntry {
  /** Set while rules run, so that it stays true if one throws. */
  isInvalid = false;
  readonly #table: HostTable;
  readonly #domains: DomainIndex | undefined;
  readonly #bounds: LowerBounds;
  readonly #buckets = new Map<string, SplitBucket>();
  readonly #bucketsByPool = new Map<Provider, Set<SplitBucket>>();
  /** By domain: the buckets that have a feasible candidate, ordered by their best one. */
  readonly #feasibleBuckets = new Map<number, Heap<SplitBucket>>();
  readonly #entries = new Map<number, CachedCandidate[]>();
  /** The last traversal's new candidates. Caching them is deferred, since most are chosen and so change at once. */
  readonly #uncached: Array<readonly [slot: number, candidates: readonly Candidate[]]> = [];
  /** Slots and pools whose provider search ran out of budget. Each decision retries the slots once. */
  readonly #slotsAtLimit: number[] = [];
  readonly #balancesThatTried = new WeakSet<Balance>();
  readonly #poolsAtLimit = new Set<Provider>();
  readonly #onChange: ((domain: number) => void) | undefined;
  #position = 0;
  /** The hosts that have been evaluated since `catchUp`. */
  #evaluated = 0;

  /** `onChange` is called for a domain whose `bestIn` may have changed, other than by a traversal. */
  constructor(table: HostTable, domains?: DomainIndex, onChange?: (domain: number) => void) {
    this.#table = table;
    this.#domains = domains;
    this.#onChange = onChange;
    this.#bounds = new LowerBounds(table, domains);
  }

  get bytes(): number {
    return this.#bounds.bytes + BYTES_PER_ENTRY * this.#entries.size;
  }

  /** Call it before the methods below. The fleet must not change while their results are in use. */
  catchUp(context: PlacementContext): void {
    const table = this.#table;
    this.isInvalid = true;
    while (this.#uncached.length > 0) {
      const [slot, candidates] = this.#uncached.pop() as [number, Candidate[]];
      if ((table.changedAt[slot] as number) <= this.#position) this.#cache(slot, candidates, context);
    }
    this.#position = table.position;
    this.#evaluated = 0;
    const changed = this.#bounds.catchUp(context);
    if (this.#entries.size > 0 || this.#onChange) for (const slot of changed) this.#invalidate(slot, context);
    if (this.#slotsAtLimit.length > 0) this.#retrySlotsAtLimit(context);
    if (this.#poolsAtLimit.size > 0) for (const pool of [...this.#poolsAtLimit]) this.#rescoreBucketsOf(pool, context);
    this.isInvalid = false;
  }

  /** Evaluates the hosts of a domain that have no lower bound. */
  evaluateUnbounded(domain: number, context: PlacementContext): void {
    while (this.#bounds.lowestIn(domain) === UNKNOWN) {
      const slot = this.#bounds.popBetterThan({ cost: UNKNOWN }, domain, context);
      this.isInvalid = true;
      this.#cache(slot, this.#candidatesAt(slot, context, false), context);
      this.isInvalid = false;
      context.budget.checkSlice(++this.#evaluated);
    }
  }

  /** No candidate in the domain precedes this. Undefined if it has none. */
  bestIn(domain: number): Pick<Candidate, 'cost' | 'host'> | undefined {
    const cached = frontierNodeOf(this.#feasibleBuckets.get(domain)?.first?.entries.first);
    const cost = this.#bounds.lowestIn(domain);
    if (cost === EXCLUDED) return cached;
    const host = this.#table.hostAt(this.#bounds.lowestSlotIn(domain)) as Host;
    return cached && (cached.cost - cost || byName(cached.host, host)) < 0 ? cached : { cost, host };
  }

  /** A lower bound on the cost of one host's candidates, which is infinite if it is known to have none. */
  boundAt(slot: number, context: PlacementContext): number {
    let bound = this.#bounds.at(slot, context);
    if (bound !== EXCLUDED || this.#entries.size === 0) return bound;
    for (const entry of this.#entries.get(slot) ?? [])
      if (entry.bucket.poolCost !== undefined) bound = Math.min(bound, totalCostOf(entry, entry.bucket.poolCost));
    return bound;
  }

  /** Yields a domain's candidates cheapest first, by best-first traversal. Call it once for each `catchUp`. */
  *inOrder(context: PlacementContext, domain = 0): Generator<Candidate> {
    this.evaluateUnbounded(domain, context);
    const frontier = new Heap<FrontierNode>(precedes);
    const expand = (entry: CachedCandidate | undefined): void => {
      const node = frontierNodeOf(entry);
      if (node) frontier.put(node);
    };
    const buckets = this.#feasibleBuckets.get(domain);
    expand(buckets?.first?.entries.first);
    for (let node = this.#next(frontier, domain, context); node; node = this.#next(frontier, domain, context)) {
      yield node;
      frontier.remove(node);
      const { entry } = node;
      entry?.bucket.entries.childrenOf(entry).forEach(expand);
      if (entry?.heapIndex === 0)
        for (const bucket of buckets?.childrenOf(entry.bucket) ?? []) expand(bucket.entries.first);
    }
  }

  /** Evaluates hosts until no lower bound can beat the frontier's best candidate, and returns that candidate. */
  #next(frontier: Heap<FrontierNode>, domain: number, context: PlacementContext): FrontierNode | undefined {
    for (;;) {
      const slot = this.#bounds.popBetterThan(frontier.first ?? NO_CANDIDATE, domain, context);
      if (slot < 0) return frontier.first;
      this.isInvalid = true;
      const candidates = this.#candidatesAt(slot, context, true);
      this.isInvalid = false;
      if (candidates.length > 0) this.#uncached.push([slot, candidates]);
      for (const { host, split, cost, picks } of candidates) frontier.put({ host, split, cost, picks, heapIndex: -1 });
      context.budget.checkSlice(++this.#evaluated);
    }
  }

  #candidatesAt(slot: number, context: PlacementContext, keepPicks: boolean): Candidate[] {
    const { budget } = context;
    const wasTruncated = budget.hitLimit;
    budget.hitLimit = false;
    try {
      const candidates = hostSideCandidates(this.#table.hostAt(slot) as Host, context, keepPicks);
      if (budget.hitLimit) {
        this.#slotsAtLimit.push(slot);
        this.#balancesThatTried.add(budget.forProviders);
      }
      return candidates;
    } catch (error) {
      if (error instanceof SliceEnded) {
        // No rule has failed, and the next slice comes to this host again.
        this.isInvalid = false;
        this.#bounds.putBack(slot);
      }
      throw error;
    } finally {
      budget.hitLimit ||= wasTruncated;
    }
  }

  #retrySlotsAtLimit(context: PlacementContext): void {
    const { budget } = context;
    if (this.#balancesThatTried.has(budget.forProviders)) {
      budget.hitLimit = true;
      return;
    }
    this.#balancesThatTried.add(budget.forProviders);
    for (const slot of this.#slotsAtLimit.splice(0)) {
      this.#invalidate(slot, context);
      this.#bounds.putBack(slot);
    }
  }

  #invalidate(slot: number, context: PlacementContext): void {
    this.#onChange?.(this.#domainAt(slot));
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
      const bucket = this.#bucketOf(this.#domainAt(slot), split, context);
      const entry = { host, split: bucket.split, cost, partialCost, bucket, heapIndex: -1 };
      bucket.entries.put(entry);
      this.#reorder(bucket);
      return entry;
    });
    if (entries.length > 0) this.#entries.set(slot, entries);
  }

  #domainAt(slot: number): number {
    return this.#domains ? (this.#domains.domainAt[slot] as number) : 0;
  }

  #rescoreBucketsOf(pool: Provider, context: PlacementContext): void {
    const buckets = this.#bucketsByPool.get(pool);
    this.#poolsAtLimit.delete(pool);
    if (!buckets) return;
    const costs = new Map<string, { cost?: number }>();
    for (const bucket of buckets) {
      const score = (): { cost?: number } => ({ cost: this.#poolCostOf(bucket.split, context) });
      bucket.poolCost = getOrInsert(costs, bucket.splitKey, score).cost;
      this.#reorder(bucket);
    }
  }

  #poolCostOf(split: PoolSplit, context: PlacementContext): number | undefined {
    const cost = poolSideCost(split, context);
    if (context.budget.hitLimit) for (const pool of split.pools) this.#poolsAtLimit.add(pool);
    return cost;
  }

  #reorder(bucket: SplitBucket): void {
    const buckets = getOrInsert(this.#feasibleBuckets, bucket.domain, () => new Heap(hasBetterEntry));
    if (bucket.entries.first && bucket.poolCost !== undefined) buckets.put(bucket);
    else buckets.remove(bucket);
    this.#onChange?.(bucket.domain);
  }

  #bucketOf(domain: number, split: PoolSplit, context: PlacementContext): SplitBucket {
    const { pools, fromPools } = split;
    const splitKey = pools.length === 0 ? '' : JSON.stringify([fromPools, pools.map(({ name }) => name)]);
    const known = this.#buckets.get(domain + splitKey);
    if (known) return known;
    const bucket = {
      domain,
      splitKey,
      split,
      entries: new Heap<CachedCandidate>(precedes),
      poolCost: this.#poolCostOf(split, context),
      heapIndex: -1,
    };
    this.#buckets.set(domain + splitKey, bucket);
    for (const pool of split.pools)
      this.#bucketsByPool.set(pool, (this.#bucketsByPool.get(pool) ?? new Set()).add(bucket));
    return bucket;
  }

  #dropIfEmpty(bucket: SplitBucket): void {
    if (bucket.entries.first) return;
    this.#buckets.delete(bucket.domain + bucket.splitKey);
    for (const pool of bucket.split.pools) this.#bucketsByPool.get(pool)?.delete(bucket);
  }
}

function frontierNodeOf(entry: CachedCandidate | undefined): FrontierNode | undefined {
  if (entry?.bucket.poolCost === undefined) return undefined;
  const cost = totalCostOf(entry, entry.bucket.poolCost);
  return { host: entry.host, split: entry.split, cost, entry, heapIndex: -1 };
}

function hasBetterEntry(a: SplitBucket, b: SplitBucket): boolean {
  return precedes(frontierNodeOf(a.entries.first), frontierNodeOf(b.entries.first));
}

function precedes(a: Candidate | undefined, b: Candidate | undefined): boolean {
  return a !== undefined && (b === undefined || byCost(a, b) < 0);
}
