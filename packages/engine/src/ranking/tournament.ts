import type { HostTable } from './host-table.ts';

const OUT = Number.POSITIVE_INFINITY;

/** A key for each slot of a table, and always the least one at hand. Names break ties; an infinite key is out. */
export class Tournament {
  readonly #table: HostTable;
  readonly #size: number;
  /** Node 1 is the root, node n plays the winners of 2n and 2n + 1, and the slots are the leaves from `size` on. */
  readonly #keys: Float64Array;
  readonly #winners: Int32Array;

  constructor(table: HostTable) {
    this.#table = table;
    this.#size = table.size;
    this.#keys = new Float64Array(2 * table.size).fill(OUT);
    this.#winners = new Int32Array(table.size);
  }

  get leastKey(): number {
    return this.#keys[1] as number;
  }

  get winner(): number {
    return this.#winners[1] as number;
  }

  /** The matches above are played again only as far as their outcome changes. */
  set(slot: number, key: number): void {
    const leaf = this.#size + slot;
    if (this.#keys[leaf] === key) return;
    this.#keys[leaf] = key;
    for (let node = leaf >> 1; node > 0 && this.#play(node); node >>= 1);
  }

  /** For most slots at once: `put` each, then `playAll`. */
  put(slot: number, key: number): void {
    this.#keys[this.#size + slot] = key;
  }

  playAll(): void {
    for (let node = this.#size - 1; node > 0; node--) this.#play(node);
  }

  /** False if nothing has changed. */
  #play(node: number): boolean {
    const keys = this.#keys;
    const left = keys[2 * node] as number;
    const right = keys[2 * node + 1] as number;
    let winner = this.#slotAt(right < left ? 2 * node + 1 : 2 * node);
    if (left === right && left !== OUT) {
      const rival = this.#slotAt(2 * node + 1);
      if (this.#table.precedes(rival, winner)) winner = rival;
    }
    const key = Math.min(left, right);
    if (keys[node] === key && this.#winners[node] === winner) return false;
    keys[node] = key;
    this.#winners[node] = winner;
    return true;
  }

  #slotAt(node: number): number {
    return node >= this.#size ? node - this.#size : (this.#winners[node] as number);
  }
}
