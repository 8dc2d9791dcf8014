import { HashIndex } from './hash-index.ts';
import { type ColumnTypes, NONE, Table } from './table.ts';
import { areEqual, type Bytes, bytesOf, hashOfBytes, TextStore } from './text-store.ts';

const STRING_COLUMNS = { address: Uint32Array, references: Uint32Array };

/**
 * Keeps one copy of each string outside the heap, under a number, for as long as anything refers to it. The number is
 * also a row of the caller's own columns, if it has any.
 */
export class StringPool<Types extends ColumnTypes = Record<never, never>> {
  readonly columns: Table<Types>['columns'];
  readonly #rows: Table<typeof STRING_COLUMNS>;
  readonly #texts = new TextStore();
  readonly #index = new HashIndex();
  /** The last text that was looked up, and its number or `NONE`. Work on one workload asks for its name many times. */
  #lastText: string | undefined;
  #lastId = NONE;

  constructor(types?: Types) {
    this.#rows = new Table({ ...STRING_COLUMNS, ...types });
    this.columns = this.#rows.columns as Table<Types>['columns'];
  }

  get size(): number {
    return this.#rows.size;
  }

  /** Every string's number is below this. */
  get end(): number {
    return this.#rows.end;
  }

  find(text: string): number {
    if (text === this.#lastText) return this.#lastId;
    const bytes = bytesOf(text);
    return this.#remember(text, this.#find(hashOfBytes(bytes), bytes));
  }

  /** Returns the string's number, with one more reference. */
  add(text: string): number {
    if (text === this.#lastText && this.#lastId !== NONE) return this.retain(this.#lastId);
    return this.#remember(text, this.addBytes(bytesOf(text)));
  }

  addBytes(bytes: Bytes): number {
    const hash = hashOfBytes(bytes);
    const known = this.#find(hash, bytes);
    if (known !== NONE) return this.retain(known);
    const address = this.#texts.add(bytes);
    const id = this.#rows.add();
    this.#rows.columns.address[id] = address;
    this.#index.add(hash, id);
    this.#lastText = undefined;
    return this.retain(id);
  }

  retain(id: number): number {
    (this.#rows.columns.references[id] as number) += 1;
    return id;
  }

  /** Drops one reference. Returns true if it was the last, after which the number may stand for another string. */
  release(id: number): boolean {
    const { address, references } = this.#rows.columns;
    if (--(references[id] as number) > 0) return false;
    this.#index.remove(hashOfBytes(this.bytes(id)), id);
    this.#texts.remove(address[id] as number);
    this.#rows.remove(id);
    if (id === this.#lastId) this.#lastId = NONE;
    return true;
  }

  text(id: number): string {
    if (id === this.#lastId && this.#lastText !== undefined) return this.#lastText;
    return this.#texts.textAt(this.#rows.columns.address[id] as number);
  }

  bytes(id: number): Bytes {
    return this.#texts.bytesAt(this.#rows.columns.address[id] as number);
  }

  #remember(text: string, id: number): number {
    this.#lastText = text;
    this.#lastId = id;
    return id;
  }

  #find(hash: number, bytes: Bytes): number {
    return this.#index.find(hash, (id) => areEqual(this.bytes(id), bytes));
  }
}
