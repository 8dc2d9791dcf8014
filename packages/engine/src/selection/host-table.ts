import { isDeepStrictEqual } from 'node:util';
import { LIMITS } from '@berth/api';
import { getOrInsert } from '@berth/base';
import { byName, type Fleet, freeCapacity, type Host, needsOf, type Provider, type Tree } from '@berth/state';
import { LRUCache } from 'lru-cache';
import { roomUnder } from '../providers/numa-division.ts';
import type { PlacementContext } from '../scoring/candidates.ts';
import { filterAndScore, type SchedulingProfile } from '../scoring/profile.ts';
import { DomainIndex } from './domain-index.ts';

/** Extra slots for new hosts, so that the table is rarely rebuilt. */
const GROWTH_HEADROOM = 0.125;
const MIN_SPARE_SLOTS = 16;
const MAX_COLUMNS = 64;
/** One request's levels must all fit, each by itself and together. */
const MAX_DOMAIN_INDEXES = LIMITS.groups + 4;

/**
 * A column holds four numbers per slot at these offsets. Three are summed over the host's tree. `NODE_ROOM` is the most
 * that one NUMA node can give an instance, and is 0 unless all of the class is under nodes.
 */
export const [FREE, USED, CAPACITY, NODE_ROOM, STRIDE] = [0, 1, 2, 3, 4];

/** No reservation applies to this rank, so its free capacity is an upper bound for every request. */
const HIGHEST_RANK_NEEDS = needsOf({}, { rank: { priority: Number.POSITIVE_INFINITY, arrival: 0, instance: 0 } });

/**
 * Per-host data that all request shapes share, in typed arrays indexed by slot (one per host or pool). A host change is
 * processed once here and appended to a journal, which each ranking reads from its own position.
 */
export class HostTable {
  readonly size: number;
  readonly roots: Provider[];
  /** The cost from the `anyRequest` rules. Infinite for a host that they reject, for a pool and for an empty slot. */
  readonly costs: Float64Array;
  /** The journal position after each slot's last change, and after the last change that rebuilt its tree. */
  readonly changedAt: Float64Array;
  readonly rebuiltAt: Float64Array;
  position = 0;
  /** Whether any host has had NUMA nodes. */
  hasNumaNodes = false;
  readonly #fleet: Fleet;
  readonly #slots = new Map<Provider, number>();
  /** The slots below this index are sorted by name. */
  readonly #sortedCount: number;
  readonly #trees: Array<Tree | undefined> = [];
  readonly #columns = new Map<string, Float64Array>();
  readonly #domainIndexes = new LRUCache<string, DomainIndex>({ max: MAX_DOMAIN_INDEXES });
  /** A ring buffer of changed slots. */
  readonly #journal: Int32Array;
  readonly #changes: Int32Array;
  /** The roots that had changed by `#version`, and whose slots are still to be updated. */
  #outdated: Provider[];
  #version: number;
  #removalCount: number;

  constructor(fleet: Fleet) {
    this.roots = [...fleet.hosts.values(), ...fleet.pools.values()].map(({ root }) => root).sort(byName);
    this.size = this.roots.length + Math.max(MIN_SPARE_SLOTS, Math.ceil(this.roots.length * GROWTH_HEADROOM));
    this.costs = new Float64Array(this.size).fill(Number.POSITIVE_INFINITY);
    this.changedAt = new Float64Array(this.size);
    this.rebuiltAt = new Float64Array(this.size);
    this.#journal = new Int32Array(this.size);
    this.#changes = new Int32Array(this.size);
    this.#fleet = fleet;
    this.#removalCount = fleet.removalCount;
    this.#version = fleet.version;
    this.#sortedCount = this.roots.length;
    this.#outdated = this.roots.toReversed();
    for (const [slot, root] of this.roots.entries()) {
      this.#slots.set(root, slot);
      this.#trees.push(undefined);
    }
  }

  /** Applies the fleet's changes. Returns false if the table is full, and must be rebuilt. */
  catchUp(context: PlacementContext): boolean {
    const fleet = this.#fleet;
    if (this.#outdated.length > 0 && !this.#updateOutdated(context)) return false;
    if (fleet.version === this.#version && fleet.removalCount === this.#removalCount) return true;
    this.#outdated = fleet.changedSince(this.#version);
    if (fleet.removalCount !== this.#removalCount)
      for (const tree of this.#trees) if (tree && !tree.root.tree) this.#outdated.push(tree.root);
    this.#version = fleet.version;
    this.#removalCount = fleet.removalCount;
    return this.#updateOutdated(context);
  }

  /** The distinct slots that changed since a journal position. The next call overwrites the returned array. */
  changesSince(position: number): Int32Array {
    const { changedAt, size } = this;
    const slots = this.#changes;
    let count = 0;
    if (this.position - position >= this.roots.length) {
      for (let slot = 0; slot < this.roots.length; slot++)
        if ((changedAt[slot] as number) > position) slots[count++] = slot;
    } else {
      for (let at = position; at < this.position; at++) {
        const slot = this.#journal[at % size] as number;
        if (changedAt[slot] === at + 1) slots[count++] = slot;
      }
    }
    return slots.subarray(0, count);
  }

  hostAt(slot: number): Host | undefined {
    const tree = this.#trees[slot];
    return tree?.report.shared ? undefined : tree;
  }

  slotOf({ root }: Host): number {
    return this.#slots.get(root) as number;
  }

  /** Compares two slots by host name. */
  readonly precedes = (a: number, b: number): boolean => {
    if (a < this.#sortedCount && b < this.#sortedCount) return a < b;
    return (this.roots[a] as Provider).name < (this.roots[b] as Provider).name;
  };

  /** It is a new object once a host has come or has changed its domains. */
  domainsBy(levels: readonly string[]): DomainIndex {
    const create = (): DomainIndex => new DomainIndex(levels, this.roots.length, (slot) => this.hostAt(slot));
    return getOrInsert(this.#domainIndexes, levels.join('\n'), create);
  }

  /** The slots of the hosts in a domain, as `domainOf` names it. */
  slotsIn(level: string, name: string): ArrayLike<number> & Iterable<number> {
    if (level === 'host') {
      const host = this.#fleet.hosts.get(name);
      return host ? [this.slotOf(host)] : [];
    }
    const domains = this.domainsBy([level]);
    const domain = domains.numberOf(name);
    return domain === undefined ? [] : domains.slotsIn(domain);
  }

  /** Undefined if no host has the class or the columns are used up. `FREE` is NaN where a pool has the class too. */
  column(resourceClass: string): Float64Array | undefined {
    const known = this.#columns.get(resourceClass);
    if (known || this.#columns.size >= MAX_COLUMNS) return known;
    const column = new Float64Array(this.size * STRIDE);
    for (let slot = 0; slot < this.#trees.length; slot++) {
      const tree = this.#trees[slot];
      if (tree) fillSlot(column, slot, tree, resourceClass);
    }
    if (column.every((number) => number === 0)) return undefined;
    this.#columns.set(resourceClass, column);
    return column;
  }

  #updateOutdated({ profile, budget }: PlacementContext): boolean {
    const outdated = this.#outdated;
    for (let done = 0; outdated.length > 0; outdated.pop()) {
      budget.checkSlice(done++);
      const root = outdated[outdated.length - 1] as Provider;
      let slot = this.#slots.get(root);
      if (slot === undefined) {
        if (this.roots.length === this.size) return false;
        slot = this.roots.push(root) - 1;
        this.#slots.set(root, slot);
        this.#domainIndexes.clear();
      }
      this.#updateSlot(slot, root, profile);
    }
    return true;
  }

  #updateSlot(slot: number, { tree }: Provider, { anyRequest }: SchedulingProfile): void {
    this.#journal[this.position++ % this.size] = slot;
    this.changedAt[slot] = this.position;
    const before = this.#trees[slot];
    if (tree !== before) {
      this.rebuiltAt[slot] = this.position;
      this.#trees[slot] = tree;
      this.costs[slot] = Number.POSITIVE_INFINITY;
      if (this.#domainIndexes.size > 0 && tree && !hasSameDomains(tree, before)) this.#domainIndexes.clear();
    }
    if (!tree || tree.report.shared) return;
    this.hasNumaNodes ||= tree.numaNodes.length > 0;
    this.costs[slot] = filterAndScore(anyRequest, tree, HIGHEST_RANK_NEEDS, this.#fleet);
    for (const [resourceClass, column] of this.#columns) fillSlot(column, slot, tree, resourceClass);
  }
}

function hasSameDomains(tree: Tree, before: Tree | undefined): boolean {
  return tree.report.shared === before?.report.shared && isDeepStrictEqual(tree.domains, before?.domains);
}

function fillSlot(column: Float64Array, slot: number, tree: Tree, resourceClass: string): void {
  const { providers, pools, numaNodes } = tree;
  let free = 0;
  let used = 0;
  let capacity = 0;
  for (const provider of providers) {
    used += provider.counted.get(resourceClass) ?? 0;
    const supply = provider.supplies.get(resourceClass);
    if (!supply) continue;
    capacity += supply.capacity;
    free += Math.max(0, freeCapacity(provider, resourceClass, HIGHEST_RANK_NEEDS));
  }
  for (const { supplies } of pools) if (supplies.has(resourceClass)) free = Number.NaN;
  column[slot * STRIDE + FREE] = free;
  column[slot * STRIDE + USED] = used;
  column[slot * STRIDE + CAPACITY] = capacity;
  column[slot * STRIDE + NODE_ROOM] = numaNodes.length === 0 ? 0 : nodeRoomIn(tree, resourceClass);
}

function nodeRoomIn({ providers, numaNodes }: Tree, resourceClass: string): number {
  const roomOf = (node: Provider | undefined): number =>
    roomUnder(node, resourceClass, { providers, needs: HIGHEST_RANK_NEEDS });
  return roomOf(undefined) > 0 ? 0 : Math.max(...numaNodes.map(roomOf));
}
