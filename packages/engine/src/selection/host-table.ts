import { byName, type Fleet, freeCapacity, type Host, needsOf, type Provider, type Tree } from '@berth/state';
import { roomUnder } from '../providers/numa-division.ts';
import { filterAndScore, type SchedulingProfile } from '../scoring/profile.ts';

/** Extra slots for new hosts, so that the table is rarely rebuilt. */
const GROWTH_HEADROOM = 0.25;
const MIN_SLOTS = 16;
const MAX_COLUMNS = 64;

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
  readonly #removalCount: number;
  readonly #slots = new Map<Provider, number>();
  /** The slots below this index are sorted by name. */
  readonly #sortedCount: number;
  readonly #trees: Array<Tree | undefined> = [];
  readonly #columns = new Map<string, Float64Array>();
  /** A ring buffer of changed slots. */
  readonly #journal: Int32Array;
  readonly #changes: Int32Array;
  #version: number;

  constructor(fleet: Fleet, profile: SchedulingProfile) {
    this.roots = [...fleet.hosts.values(), ...fleet.pools.values()].map(({ root }) => root).sort(byName);
    this.size = Math.max(MIN_SLOTS, Math.ceil(this.roots.length * (1 + GROWTH_HEADROOM)));
    this.costs = new Float64Array(this.size).fill(Number.POSITIVE_INFINITY);
    this.changedAt = new Float64Array(this.size);
    this.rebuiltAt = new Float64Array(this.size);
    this.#journal = new Int32Array(this.size);
    this.#changes = new Int32Array(this.size);
    this.#fleet = fleet;
    this.#removalCount = fleet.removalCount;
    this.#version = fleet.version;
    this.#sortedCount = this.roots.length;
    for (const [slot, root] of this.roots.entries()) {
      this.#slots.set(root, slot);
      this.#updateSlot(slot, root, profile);
    }
  }

  /** Applies the fleet's changes. Returns false if the table must be rebuilt: it is full, or a root was removed. */
  catchUp(profile: SchedulingProfile): boolean {
    const fleet = this.#fleet;
    if (fleet.removalCount !== this.#removalCount) return false;
    if (fleet.version === this.#version) return true;
    for (const root of fleet.changedSince(this.#version)) {
      let slot = this.#slots.get(root);
      if (slot === undefined) {
        if (this.roots.length === this.size) return false;
        slot = this.roots.push(root) - 1;
        this.#slots.set(root, slot);
      }
      this.#updateSlot(slot, root, profile);
    }
    this.#version = fleet.version;
    return true;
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

  /** Compares two slots by host name. */
  precedes(a: number, b: number): boolean {
    if (a < this.#sortedCount && b < this.#sortedCount) return a < b;
    return (this.roots[a] as Provider).name < (this.roots[b] as Provider).name;
  }

  /** Undefined if no host has the class or the columns are used up. `FREE` is NaN where a pool has the class too. */
  column(resourceClass: string): Float64Array | undefined {
    const known = this.#columns.get(resourceClass);
    if (known || this.#columns.size >= MAX_COLUMNS) return known;
    const column = new Float64Array(this.size * STRIDE);
    for (const [slot, tree] of this.#trees.entries()) if (tree) fillSlot(column, slot, tree, resourceClass);
    if (column.every((number) => number === 0)) return undefined;
    this.#columns.set(resourceClass, column);
    return column;
  }

  #updateSlot(slot: number, { tree }: Provider, { anyRequest }: SchedulingProfile): void {
    this.#journal[this.position++ % this.size] = slot;
    this.changedAt[slot] = this.position;
    if (tree !== this.#trees[slot]) this.rebuiltAt[slot] = this.position;
    this.#trees[slot] = tree;
    if (!tree || tree.report.shared) return;
    this.hasNumaNodes ||= tree.numaNodes.length > 0;
    this.costs[slot] = filterAndScore(anyRequest, tree, HIGHEST_RANK_NEEDS, this.#fleet);
    for (const [resourceClass, column] of this.#columns) fillSlot(column, slot, tree, resourceClass);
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
