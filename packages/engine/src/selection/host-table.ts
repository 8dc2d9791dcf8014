import { LIMITS } from '@berth/api';
import { getOrInsert } from '@berth/base';
import {
  type Fleet,
  freeCapacity,
  type Host,
  hasSameDomains,
  needsOf,
  type Provider,
  rankOfNewRequest,
  type Tree,
} from '@berth/state';
import { LRUCache } from 'lru-cache';
import { roomUnder } from '../providers/numa-division.ts';
import type { SearchBudget } from '../providers/search-budget.ts';
import type { PlacementContext } from '../scoring/candidates.ts';
import { filterAndScore, type SchedulingProfile } from '../scoring/profile.ts';
import { DomainIndex } from './domain-index.ts';

/** Extra slots for new hosts, so that the table is rarely rebuilt. */
const GROWTH_HEADROOM = 0.125;
const MIN_SPARE_SLOTS = 16;
const MAX_COLUMNS = 64;
const MAX_COLUMN_BYTES = 40e6;
/** One request's levels must all fit, each by itself and together. */
const MAX_DOMAIN_INDEXES = LIMITS.groups + 4;

/**
 * A column holds four numbers per slot at these offsets. Three are summed over the host's tree. `NODE_ROOM` is the most
 * that one NUMA node can give an instance, and is 0 unless all of the class is under nodes.
 */
export const [FREE, USED, CAPACITY, NODE_ROOM, STRIDE] = [0, 1, 2, 3, 4];

/** No reservation applies to this rank, so its free capacity is an upper bound for every request. */
const HIGHEST_RANK_NEEDS = needsOf(
  {},
  { rank: { ...rankOfNewRequest(0), isBooking: true }, endsAt: Number.NEGATIVE_INFINITY },
);

interface Column {
  readonly numbers: Float64Array;
  /** The slots below this one are filled. */
  filled: number;
}

/**
 * Per-host data that all request shapes share, in typed arrays indexed by slot (one per host or pool). A host change is
 * processed once here and appended to a journal, which each ranking reads from its own position.
 */
export class HostTable {
  readonly size: number;
  readonly roots: Provider[] = [];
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
  #sortedCount = 0;
  /** The names that are still to get the first slots, from the last to the first. */
  readonly #unslotted: string[];
  readonly #trees: Array<Tree | undefined> = [];
  readonly #columns = new Map<string, Column>();
  /** Every class that a host or a pool has had. */
  readonly #classes = new Set<string>();
  readonly #seenSupplies = new WeakSet<object>();
  /** By slot: a number that is equal for hosts that share their `domains`, and 0 without a host. */
  readonly #locations: Int32Array;
  readonly #locationNumbers = new WeakMap<object, number>();
  #lastLocation = 0;
  readonly #domainIndexes = new LRUCache<string, DomainIndex>({ max: MAX_DOMAIN_INDEXES });
  /** A ring buffer of changed slots. */
  readonly #journal: Int32Array;
  readonly #changes: Int32Array;
  /** The roots that had changed by `#version`, and whose slots are still to be updated. */
  #outdated: Provider[] = [];
  #version: number;
  #removalCount: number;

  /** The columns of `classes` are filled along with the slots, which saves a pass over the hosts for each. */
  constructor(fleet: Fleet, classes: Iterable<string>) {
    this.#unslotted = [...fleet.hosts.keys(), ...fleet.pools.keys()].sort().reverse();
    const { length } = this.#unslotted;
    this.size = length + Math.max(MIN_SPARE_SLOTS, Math.ceil(length * GROWTH_HEADROOM));
    this.#locations = new Int32Array(this.size);
    this.costs = new Float64Array(this.size).fill(Number.POSITIVE_INFINITY);
    this.changedAt = new Float64Array(this.size);
    this.rebuiltAt = new Float64Array(this.size);
    this.#journal = new Int32Array(this.size);
    this.#changes = new Int32Array(this.size);
    this.#fleet = fleet;
    this.#removalCount = fleet.removalCount;
    this.#version = fleet.version;
    for (const name of classes) this.#addColumn(name, this.size);
  }

  /** Applies the fleet's changes. Returns false if the table is full, and must be rebuilt. */
  catchUp(context: PlacementContext): boolean {
    const fleet = this.#fleet;
    if (this.#unslotted.length > 0) this.#fillFirstSlots(context);
    if (this.#outdated.length > 0 && !this.#updateOutdated(context)) return false;
    if (fleet.version === this.#version && fleet.removalCount === this.#removalCount) return true;
    this.#outdated = fleet.changedSince(this.#version);
    if (fleet.removalCount !== this.#removalCount)
      for (const root of this.roots) if (!root.ownTree) this.#outdated.push(root);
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
    const create = (): DomainIndex =>
      new DomainIndex(levels, this.#locations.subarray(0, this.roots.length), (slot) => this.hostAt(slot));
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
  column(resourceClass: string, budget: SearchBudget): Float64Array | undefined {
    if (!this.#classes.has(resourceClass)) return undefined;
    const column = this.#columns.get(resourceClass) ?? this.#addColumn(resourceClass, 0);
    for (let done = 0; column && column.filled < this.#trees.length; budget.checkSlice(++done)) {
      const tree = this.hostAt(column.filled);
      if (tree) fillSlot(column.numbers, column.filled, tree, resourceClass);
      column.filled += 1;
    }
    return column?.numbers;
  }

  #addColumn(resourceClass: string, filled: number): Column | undefined {
    const length = this.size * STRIDE;
    const max = Math.min(MAX_COLUMNS, MAX_COLUMN_BYTES / (length * Float64Array.BYTES_PER_ELEMENT));
    if (this.#columns.size + 1 > max) return undefined;
    return getOrInsert(this.#columns, resourceClass, () => ({ numbers: new Float64Array(length), filled }));
  }

  #fillFirstSlots({ profile, budget }: PlacementContext): void {
    for (let done = 0; this.#unslotted.length > 0; budget.checkSlice(++done)) {
      const root = this.#fleet.provider(this.#unslotted.pop() as string);
      if (!root?.ownTree) continue;
      this.#sortedCount = this.roots.push(root);
      this.#slots.set(root, this.#sortedCount - 1);
      this.#updateSlot(this.#sortedCount - 1, root, profile);
    }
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
        this.#dropDomainIndexes();
      }
      this.#updateSlot(slot, root, profile);
    }
    return true;
  }

  #updateSlot(slot: number, { ownTree: tree }: Provider, { anyRequest }: SchedulingProfile): void {
    this.#journal[this.position++ % this.size] = slot;
    this.changedAt[slot] = this.position;
    if (tree !== this.#trees[slot]) this.#setTree(slot, tree);
    if (!tree || tree.report.shared) return;
    this.costs[slot] = filterAndScore(anyRequest, tree, HIGHEST_RANK_NEEDS, this.#fleet);
    for (const [resourceClass, { numbers }] of this.#columns) fillSlot(numbers, slot, tree, resourceClass);
  }

  #dropDomainIndexes(): void {
    if (this.#domainIndexes.size > 0) this.#domainIndexes.clear();
  }

  #setTree(slot: number, tree: Tree | undefined): void {
    const before = this.hostAt(slot);
    this.rebuiltAt[slot] = this.position;
    this.#trees[slot] = tree;
    this.costs[slot] = Number.POSITIVE_INFINITY;
    const host = this.hostAt(slot);
    if (host && !(before && hasSameDomains(host, before))) this.#dropDomainIndexes();
    this.#locations[slot] = host ? getOrInsert(this.#locationNumbers, host.domains, () => ++this.#lastLocation) : 0;
    this.hasNumaNodes ||= host !== undefined && host.numaNodes.length > 0;
    for (const { supplies } of tree?.providers ?? []) {
      if (this.#seenSupplies.has(supplies)) continue;
      this.#seenSupplies.add(supplies);
      for (const resourceClass of supplies.keys()) this.#classes.add(resourceClass);
    }
  }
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
