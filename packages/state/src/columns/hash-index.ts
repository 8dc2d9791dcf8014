import { randomInt } from 'node:crypto';
import { NONE } from './table.ts';

/** Callers choose the names, so a fixed seed would let one of them make them collide. No order depends on a hash. */
const SEED = randomInt(2 ** 32);
const MAX_LOAD = 0.7;

export function hashOf(bytes: Uint8Array, start: number, end: number): number {
  let hash = SEED;
  for (let index = start; index < end; index++) {
    hash = Math.imul(hash ^ (bytes[index] as number), 0x5bd1e995);
    hash ^= hash >>> 15;
  }
  return hash | 0;
}

/**
 * Finds rows by a 32-bit hash, which several may share. It uses linear probing, with each hash beside its row, so a
 * lookup mostly reads one cache line.
 */
export class HashIndex {
  size = 0;
  #slots = new Int32Array(16);

  /** The first row with this hash that matches. */
  find(hash: number, matches: (row: number) => boolean): number {
    const slots = this.#slots;
    for (let at = this.#home(hash); slots[at + 1] !== NONE; at = this.#after(at))
      if (slots[at] === hash && matches(slots[at + 1] as number)) return slots[at + 1] as number;
    return NONE;
  }

  add(hash: number, row: number): void {
    if (2 * ++this.size > MAX_LOAD * this.#slots.length) this.#grow();
    this.#insert(hash, row);
  }

  /** The index must have that row under that hash. */
  remove(hash: number, row: number): void {
    const slots = this.#slots;
    const mask = slots.length - 1;
    let gap = this.#home(hash);
    while (slots[gap] !== hash || slots[gap + 1] !== row) gap = this.#after(gap);
    // A later entry moves into the gap, unless that would put it before its home.
    for (let at = this.#after(gap); slots[at + 1] !== NONE; at = this.#after(at)) {
      if (((at - this.#home(slots[at] as number)) & mask) < ((at - gap) & mask)) continue;
      slots[gap] = slots[at] as number;
      slots[gap + 1] = slots[at + 1] as number;
      gap = at;
    }
    slots[gap + 1] = NONE;
    this.size -= 1;
  }

  #insert(hash: number, row: number): void {
    let at = this.#home(hash);
    while (this.#slots[at + 1] !== NONE) at = this.#after(at);
    this.#slots[at] = hash;
    this.#slots[at + 1] = row;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Int32Array(2 * old.length);
    for (let at = 0; at < old.length; at += 2)
      if (old[at + 1] !== NONE) this.#insert(old[at] as number, old[at + 1] as number);
  }

  #home(hash: number): number {
    return (hash << 1) & (this.#slots.length - 1);
  }

  #after(at: number): number {
    return (at + 2) & (this.#slots.length - 1);
  }
}
