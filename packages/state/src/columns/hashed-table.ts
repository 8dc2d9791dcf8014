import { randomInt } from 'node:crypto';
import { type ColumnTypes, NONE, Table } from './table.ts';

/** Callers choose the names, so a fixed seed would let one of them fill a bucket. No order depends on a hash. */
const SEED = randomInt(2 ** 32);
const HASH_COLUMNS = { hash: Uint32Array, nextInBucket: Uint32Array };

export function hashOf(bytes: Uint8Array, start: number, end: number): number {
  let hash = SEED;
  for (let index = start; index < end; index++) {
    hash = Math.imul(hash ^ (bytes[index] as number), 0x5bd1e995);
    hash ^= hash >>> 15;
  }
  return hash >>> 0;
}

/** A table whose rows can be found by a 32-bit hash. Rows with the same hash are for the caller to tell apart. */
export class HashedTable<Types extends ColumnTypes> {
  readonly #table: Table<typeof HASH_COLUMNS & Types>;
  readonly #links: Table<typeof HASH_COLUMNS>['columns'];
  readonly columns: Table<Types>['columns'];
  #buckets = new Uint32Array(64);

  constructor(types: Types) {
    this.#table = new Table({ ...HASH_COLUMNS, ...types });
    this.#links = this.#table.columns as Table<typeof HASH_COLUMNS>['columns'];
    this.columns = this.#table.columns as Table<Types>['columns'];
  }

  get size(): number {
    return this.#table.size;
  }

  get end(): number {
    return this.#table.end;
  }

  /** The next row with this hash after `previous`, or the first. */
  find(hash: number, previous = NONE): number {
    const { hash: hashes, nextInBucket } = this.#links;
    let row = (previous === NONE ? this.#buckets[this.#bucketOf(hash)] : nextInBucket[previous]) as number;
    while (row !== NONE && hashes[row] !== hash) row = nextInBucket[row] as number;
    return row;
  }

  add(hash: number): number {
    if (this.size === this.#buckets.length) this.#grow();
    const row = this.#table.add();
    this.#links.hash[row] = hash;
    this.#link(row);
    return row;
  }

  remove(row: number): void {
    const { hash, nextInBucket } = this.#links;
    const bucket = this.#bucketOf(hash[row] as number);
    let previous = this.#buckets[bucket] as number;
    if (previous === row) {
      this.#buckets[bucket] = nextInBucket[row] as number;
    } else {
      while (nextInBucket[previous] !== row) previous = nextInBucket[previous] as number;
      nextInBucket[previous] = nextInBucket[row] as number;
    }
    this.#table.remove(row);
  }

  #bucketOf(hash: number): number {
    return hash & (this.#buckets.length - 1);
  }

  #link(row: number): void {
    const bucket = this.#bucketOf(this.#links.hash[row] as number);
    this.#links.nextInBucket[row] = this.#buckets[bucket] as number;
    this.#buckets[bucket] = row;
  }

  /** The table has never been larger than now, so none of its rows is free. */
  #grow(): void {
    this.#buckets = new Uint32Array(2 * this.#buckets.length);
    for (let row = 1; row < this.end; row++) this.#link(row);
  }
}
