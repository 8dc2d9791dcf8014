import type { HostTable } from './host-table.ts';

const OUT = Number.POSITIVE_INFINITY;
/** Eight keys fill one cache line. */
const FIELD_BITS = 3;
const FIELD = 2 ** FIELD_BITS;

/** A key for each slot of a table, and always the least one at hand. Names break ties; an infinite key is out. */
export class Tournament {
  readonly #table: HostTable;
  /** The slots' keys come first. Each later round has the least of every eight in the one before, until one is left. */
  readonly #keys: Float64Array;
  /** The slot behind each key past the first round. */
  readonly #winners: Int32Array;
  /** Where each round starts. */
  readonly #starts: number[] = [0];
  readonly #leaves: number;

  constructor(table: HostTable) {
    let end = 0;
    for (let players = table.size; players > 1; players = Math.ceil(players / FIELD)) {
      end += FIELD * Math.ceil(players / FIELD);
      this.#starts.push(end);
    }
    this.#table = table;
    this.#leaves = this.#starts[1] as number;
    this.#keys = new Float64Array(end + 1).fill(OUT);
    this.#winners = new Int32Array(end + 1 - this.#leaves);
  }

  get leastKey(): number {
    return this.#keys[this.#keys.length - 1] as number;
  }

  get winner(): number {
    return this.#winners[this.#winners.length - 1] as number;
  }

  /** The matches above are played again only as far as the slot wins them, or had won them. */
  set(slot: number, key: number): void {
    const keys = this.#keys;
    const before = keys[slot] as number;
    if (before === key) return;
    keys[slot] = key;
    const starts = this.#starts;
    for (let round = 1, match = slot >> FIELD_BITS; round < starts.length; round++, match >>= FIELD_BITS) {
      const node = (starts[round] as number) + match;
      const holder = this.#winners[node - this.#leaves] as number;
      if (key > before) {
        if (holder !== slot) return;
        this.#play(round, match);
      } else {
        const least = keys[node] as number;
        if (key > least || (key === least && !this.#table.precedes(slot, holder))) return;
        keys[node] = key;
        this.#winners[node - this.#leaves] = slot;
      }
    }
  }

  /** For most slots at once: `put` each, then `playAll`. */
  put(slot: number, key: number): void {
    this.#keys[slot] = key;
  }

  playAll(): void {
    const starts = this.#starts;
    for (let round = 1; round < starts.length; round++) {
      const matches = ((starts[round] as number) - (starts[round - 1] as number)) / FIELD;
      for (let match = 0; match < matches; match++) this.#play(round, match);
    }
  }

  #play(round: number, match: number): void {
    const keys = this.#keys;
    const first = (this.#starts[round - 1] as number) + match * FIELD;
    let best = first;
    let least = keys[first] as number;
    for (let player = first + 1; player < first + FIELD; player++) {
      const key = keys[player] as number;
      if (key > least) continue;
      if (key < least || (key !== OUT && this.#table.precedes(this.#slotAt(player), this.#slotAt(best)))) {
        best = player;
        least = key;
      }
    }
    const node = (this.#starts[round] as number) + match;
    keys[node] = least;
    this.#winners[node - this.#leaves] = this.#slotAt(best);
  }

  #slotAt(node: number): number {
    return node < this.#leaves ? node : (this.#winners[node - this.#leaves] as number);
  }
}
