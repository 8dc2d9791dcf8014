import { byName, type Fleet, type Host, needsOf, type Provider, roomIn, type Tree } from '@berth/fleet';
import { priceBy, type Rulebook } from '../rulebook.ts';

/** Room for hosts to come, so that a table is made anew only now and then. */
const SPARE_SHARE = 0.25;
const FEWEST_SLOTS = 16;
const MOST_COLUMNS = 64;

/** A column has these three numbers for each slot, each summed over the host's tree. */
export const [ROOM, USED, CAPACITY, STRIDE] = [0, 1, 2, 3];

/** No reservation binds it, so what is true for it is the best that any request can hope for. */
const FIRST_IN_LINE = needsOf({}, { rank: { priority: Number.POSITIVE_INFINITY, arrival: 0, instance: 0 } });

/**
 * Each host and pool under a number, its slot, with what all shapes of request want to know of it. A change is
 * worked out once here, and noted in a journal that each ranking reads from where it left off.
 */
export class HostTable {
  readonly size: number;
  readonly roots: Provider[];
  /** What the universal rules charge. Infinite for a host that they bar, for a pool and for an empty slot. */
  readonly prices: Float64Array;
  /** The journal's position after each slot's last change; and after the last that gave it a new tree. */
  readonly changedAt: Float64Array;
  readonly regrownAt: Float64Array;
  position = 0;
  readonly #fleet: Fleet;
  readonly #epoch: number;
  readonly #slots = new Map<Provider, number>();
  /** The slots below this are in order of name. */
  readonly #sorted: number;
  readonly #trees: Array<Tree | undefined> = [];
  readonly #columns = new Map<string, Float64Array>();
  /** A ring of slots. */
  readonly #journal: Int32Array;
  readonly #changes: Int32Array;
  #version: number;

  constructor(fleet: Fleet, rulebook: Rulebook) {
    this.roots = [...fleet.hosts.values(), ...fleet.pools.values()].map(({ root }) => root).sort(byName);
    this.size = Math.max(FEWEST_SLOTS, Math.ceil(this.roots.length * (1 + SPARE_SHARE)));
    this.prices = new Float64Array(this.size).fill(Number.POSITIVE_INFINITY);
    this.changedAt = new Float64Array(this.size);
    this.regrownAt = new Float64Array(this.size);
    this.#journal = new Int32Array(this.size);
    this.#changes = new Int32Array(this.size);
    [this.#fleet, this.#epoch, this.#version, this.#sorted] = [
      fleet,
      fleet.epoch,
      fleet.version,
      this.roots.length,
    ];
    for (const [slot, root] of this.roots.entries()) {
      this.#slots.set(root, slot);
      this.#read(slot, root, rulebook);
    }
  }

  /** False when the fleet has outgrown the table, or has lost a root. It is then of no more use. */
  catchUp(rulebook: Rulebook): boolean {
    const fleet = this.#fleet;
    if (fleet.epoch !== this.#epoch) return false;
    if (fleet.version === this.#version) return true;
    for (const root of fleet.changedSince(this.#version)) {
      let slot = this.#slots.get(root);
      if (slot === undefined) {
        if (this.roots.length === this.size) return false;
        slot = this.roots.push(root) - 1;
        this.#slots.set(root, slot);
      }
      this.#read(slot, root, rulebook);
    }
    this.#version = fleet.version;
    return true;
  }

  /** Each slot that has changed since that position, once. The list is good until the next call. */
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

  /** By name. */
  precedes(a: number, b: number): boolean {
    if (a < this.#sorted && b < this.#sorted) return a < b;
    return (this.roots[a] as Provider).name < (this.roots[b] as Provider).name;
  }

  /** `ROOM` is NaN where a pool supplies the class too. Undefined if no host has it, or too many classes are in use. */
  column(resourceClass: string): Float64Array | undefined {
    const known = this.#columns.get(resourceClass);
    if (known || this.#columns.size >= MOST_COLUMNS) return known;
    const column = new Float64Array(this.size * STRIDE);
    for (const [slot, tree] of this.#trees.entries()) if (tree) fill(column, slot, tree, resourceClass);
    if (column.every((number) => number === 0)) return undefined;
    this.#columns.set(resourceClass, column);
    return column;
  }

  #read(slot: number, { tree }: Provider, { universal }: Rulebook): void {
    this.#journal[this.position++ % this.size] = slot;
    this.changedAt[slot] = this.position;
    if (tree !== this.#trees[slot]) this.regrownAt[slot] = this.position;
    this.#trees[slot] = tree;
    if (!tree || tree.report.shared) return;
    this.prices[slot] = priceBy(universal, tree, FIRST_IN_LINE, this.#fleet);
    for (const [resourceClass, column] of this.#columns) fill(column, slot, tree, resourceClass);
  }
}

function fill(column: Float64Array, slot: number, { providers, pools }: Tree, resourceClass: string): void {
  let [room, used, capacity] = [0, 0, 0];
  for (const provider of providers) {
    used += provider.used.get(resourceClass) ?? 0;
    const supply = provider.supplies.get(resourceClass);
    if (!supply) continue;
    capacity += supply.capacity;
    room += Math.max(0, roomIn(provider, resourceClass, FIRST_IN_LINE));
  }
  for (const { supplies } of pools) if (supplies.has(resourceClass)) room = Number.NaN;
  column[slot * STRIDE + ROOM] = room;
  column[slot * STRIDE + USED] = used;
  column[slot * STRIDE + CAPACITY] = capacity;
}
