/** The number of no row. Rows count from 1, so a new column is full of it. */
export const NONE = 0;

const INITIAL_ROWS = 8;
/**
 * The part of a large column that was never written takes no memory, whereas each outgrown column leaves a gap that the
 * allocator keeps. So a table grows in a few large steps, up to the size of a large cell.
 */
const FAST_GROWTH = { factor: 8, belowRows: 2 ** 21 };

type Column = Uint8Array | Uint16Array | Uint32Array | Float64Array;
export type ColumnTypes = Record<string, new (length: number) => Column>;

/**
 * Rows of numbers, in one typed array for each column. They lie outside the heap, so the garbage collector doesn't walk
 * them. The number of a removed row is used again.
 */
export class Table<Types extends ColumnTypes> {
  /** `add` may replace the arrays, so don't keep one across that call. */
  readonly columns: { [Name in keyof Types]: InstanceType<Types[Name]> };
  readonly #types: Types;
  /** For a removed row, the one that was removed before it. */
  #nextFree = new Uint32Array(INITIAL_ROWS);
  #firstFree = NONE;
  #end = 1;
  #size = 0;

  constructor(types: Types) {
    this.#types = types;
    const columns = Object.entries(types).map(([name, Type]) => [name, new Type(INITIAL_ROWS)]);
    this.columns = Object.fromEntries(columns);
  }

  get size(): number {
    return this.#size;
  }

  /** Every row's number is below this. */
  get end(): number {
    return this.#end;
  }

  /** A row that is used again still has its old values. */
  add(): number {
    this.#size += 1;
    const free = this.#firstFree;
    if (free !== NONE) {
      this.#firstFree = this.#nextFree[free] as number;
      return free;
    }
    if (this.#end === this.#nextFree.length) this.#grow();
    return this.#end++;
  }

  remove(row: number): void {
    this.#size -= 1;
    this.#nextFree[row] = this.#firstFree;
    this.#firstFree = row;
  }

  clear(): void {
    [this.#firstFree, this.#end, this.#size] = [NONE, 1, 0];
  }

  #grow(): void {
    const length = this.#end * (this.#end < FAST_GROWTH.belowRows ? FAST_GROWTH.factor : 2);
    const columns: Record<string, Column> = this.columns;
    for (const [name, Type] of Object.entries(this.#types)) {
      const grown = new Type(length);
      grown.set(columns[name] as Column);
      columns[name] = grown;
    }
    // A table grows only while no row is free.
    this.#nextFree = new Uint32Array(length);
  }
}
