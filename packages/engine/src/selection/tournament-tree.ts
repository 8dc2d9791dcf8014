/** The key of a slot that must never be the minimum. */
export const EXCLUDED = Number.POSITIVE_INFINITY;
/** Approximate memory use: for each slot, and for a tree as such. */
export const TREE_BYTES = { slot: 10, fixed: 600 };
const FAN_OUT_BITS = 3;
const FAN_OUT = 2 ** FAN_OUT_BITS;
/** Storing what `prefetch` has read keeps the compiler from dropping the reads. */
const PREFETCHED = new Float64Array(1);

/** An 8-ary tournament tree that tracks the slot with the minimum key. `precedes` breaks ties. */
export class TournamentTree {
  readonly #precedes: (a: number, b: number) => boolean;
  /** The slots' keys, then each higher level: the minimum of every eight keys (one cache line) in the level below. */
  readonly #keys: Float64Array;
  /** The slot that each key above the leaves came from. */
  readonly #winners: Int32Array;
  readonly #levelStarts: number[] = [0];
  readonly #leaves: number;

  constructor(size: number, precedes: (a: number, b: number) => boolean) {
    let end = 0;
    for (let nodes = Math.max(2, size); nodes > 1; nodes = Math.ceil(nodes / FAN_OUT)) {
      end += FAN_OUT * Math.ceil(nodes / FAN_OUT);
      this.#levelStarts.push(end);
    }
    this.#precedes = precedes;
    this.#leaves = this.#levelStarts[1] as number;
    this.#keys = new Float64Array(end + 1).fill(EXCLUDED);
    this.#winners = new Int32Array(end + 1 - this.#leaves);
  }

  get minKey(): number {
    return this.#keys[this.#keys.length - 1] as number;
  }

  get minSlot(): number {
    return this.#winners[this.#winners.length - 1] as number;
  }

  keyAt(slot: number): number {
    return this.#keys[slot] as number;
  }

  /**
   * Reads what `set` will read first for these slots. In a large tree each read misses the processor's cache, and here
   * they overlap, as none depends on another.
   */
  prefetch(slots: Int32Array): void {
    const [keys, winners, leaves] = [this.#keys, this.#winners, this.#leaves];
    let sum = 0;
    for (let index = 0; index < slots.length; index++) {
      const slot = slots[index] as number;
      const parent = slot >> FAN_OUT_BITS;
      sum += (keys[slot] as number) + (keys[leaves + parent] as number) + (winners[parent] as number);
    }
    PREFETCHED[0] = sum;
  }

  /** Updates the ancestors only as far as this slot is, or was, their minimum. */
  set(slot: number, key: number): void {
    const keys = this.#keys;
    const before = keys[slot] as number;
    if (before === key) return;
    keys[slot] = key;
    const starts = this.#levelStarts;
    for (let level = 1, parent = slot >> FAN_OUT_BITS; level < starts.length; level++, parent >>= FAN_OUT_BITS) {
      const node = (starts[level] as number) + parent;
      const winner = this.#winners[node - this.#leaves] as number;
      if (key > before) {
        if (winner !== slot) return;
        this.#recompute(level, parent);
      } else {
        const min = keys[node] as number;
        if (key > min || (key === min && !this.#precedes(slot, winner))) return;
        keys[node] = key;
        this.#winners[node - this.#leaves] = slot;
      }
    }
  }

  /** For bulk updates: call `setDeferred` for each slot, then `rebuild`. */
  setDeferred(slot: number, key: number): void {
    this.#keys[slot] = key;
  }

  rebuild(): void {
    const starts = this.#levelStarts;
    for (let level = 1; level < starts.length; level++) {
      const parents = ((starts[level] as number) - (starts[level - 1] as number)) / FAN_OUT;
      for (let parent = 0; parent < parents; parent++) this.#recompute(level, parent);
    }
  }

  #recompute(level: number, parent: number): void {
    const keys = this.#keys;
    const first = (this.#levelStarts[level - 1] as number) + parent * FAN_OUT;
    let best = first;
    let min = keys[first] as number;
    for (let child = first + 1; child < first + FAN_OUT; child++) {
      const key = keys[child] as number;
      if (key > min) continue;
      if (key < min || (key !== EXCLUDED && this.#precedes(this.#slotAt(child), this.#slotAt(best)))) {
        best = child;
        min = key;
      }
    }
    const node = (this.#levelStarts[level] as number) + parent;
    keys[node] = min;
    this.#winners[node - this.#leaves] = this.#slotAt(best);
  }

  #slotAt(node: number): number {
    return node < this.#leaves ? node : (this.#winners[node - this.#leaves] as number);
  }
}
