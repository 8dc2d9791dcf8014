import { HashedTable, hashOf } from './hashed-table.ts';
import { type ColumnTypes, NONE, type Table } from './table.ts';

/** Blocks are multiples of this, so an address of 32 bits reaches 32 GB. */
const UNIT_BYTES = 8;
/** A page is larger than any record. The system gives it memory only as it is written. */
const PAGE_BITS = 20;
const PAGE_UNITS = 2 ** PAGE_BITS;
const FIRST_PAGE_BYTES = 4096;
/** A block's size is rounded up to this many significant bits, so that a freed block suits later strings. */
const SIZE_BITS = 4;

const STRING_COLUMNS = { address: Uint32Array, length: Uint32Array, references: Uint32Array };

/** For the UTF-8 of the string that is being looked up. */
let encoded = Buffer.allocUnsafeSlow(4096);

function encode(text: string): number {
  if (3 * text.length > encoded.length) encoded = Buffer.allocUnsafeSlow(3 * text.length);
  return encoded.write(text);
}

export function hashOfText(text: string): number {
  const length = encode(text);
  return hashOf(encoded, 0, length);
}

/**
 * Keeps one copy of each string outside the heap, under a number, for as long as anything refers to it. A string must
 * be well-formed Unicode, as names and JSON are. The number is also a row of the caller's own columns, if it has any.
 */
export class StringPool<Types extends ColumnTypes = Record<never, never>> {
  readonly columns: Table<Types>['columns'];
  readonly #strings: HashedTable<typeof STRING_COLUMNS>;
  readonly #pages: Buffer[] = [Buffer.allocUnsafeSlow(FIRST_PAGE_BYTES)];
  /** By size in units: the last freed block. Each starts with the address of the one that was freed before it. */
  readonly #free = new Map<number, number>();
  #nextAddress = 1;

  constructor(types?: Types) {
    this.#strings = new HashedTable({ ...STRING_COLUMNS, ...types });
    this.columns = this.#strings.columns as Table<Types>['columns'];
  }

  get size(): number {
    return this.#strings.size;
  }

  /** Every string's number is below this. */
  get end(): number {
    return this.#strings.end;
  }

  find(text: string): number {
    const length = encode(text);
    return this.#find(hashOf(encoded, 0, length), encoded, 0, length);
  }

  /** Returns the string's number, with one more reference. */
  add(text: string): number {
    const length = encode(text);
    return this.addBytes(encoded, 0, length);
  }

  addBytes(source: Buffer, start: number, end: number): number {
    const hash = hashOf(source, start, end);
    const known = this.#find(hash, source, start, end);
    if (known !== NONE) return this.retain(known);
    const address = this.#allocate(unitsFor(end - start));
    copy(source, start, end, this.#pageOf(address), offsetOf(address));
    const id = this.#strings.add(hash);
    const { columns } = this.#strings;
    columns.address[id] = address;
    columns.length[id] = end - start;
    columns.references[id] = 1;
    return id;
  }

  retain(id: number): number {
    (this.#strings.columns.references[id] as number) += 1;
    return id;
  }

  /** Drops one reference. Returns true if it was the last, after which the number may stand for another string. */
  release(id: number): boolean {
    const { address, references } = this.#strings.columns;
    if (--(references[id] as number) > 0) return false;
    const [block, units] = [address[id] as number, unitsFor(this.bytesIn(id))];
    this.#pageOf(block).writeUInt32LE(this.#free.get(units) ?? NONE, offsetOf(block));
    this.#free.set(units, block);
    this.#strings.remove(id);
    return true;
  }

  text(id: number): string {
    const address = this.#strings.columns.address[id] as number;
    return this.#pageOf(address).toString('utf8', offsetOf(address), offsetOf(address) + this.bytesIn(id));
  }

  bytesIn(id: number): number {
    return this.#strings.columns.length[id] as number;
  }

  copyTo(id: number, target: Buffer, position: number): void {
    const address = this.#strings.columns.address[id] as number;
    copy(this.#pageOf(address), offsetOf(address), offsetOf(address) + this.bytesIn(id), target, position);
  }

  #find(hash: number, source: Buffer, start: number, end: number): number {
    let id = this.#strings.find(hash);
    while (id !== NONE && !this.#equals(id, source, start, end)) id = this.#strings.find(hash, id);
    return id;
  }

  #equals(id: number, source: Buffer, start: number, end: number): boolean {
    if (this.bytesIn(id) !== end - start) return false;
    const address = this.#strings.columns.address[id] as number;
    const page = this.#pageOf(address);
    for (let from = start, at = offsetOf(address); from < end; ) if (source[from++] !== page[at++]) return false;
    return true;
  }

  #allocate(units: number): number {
    const freed = this.#free.get(units) ?? NONE;
    if (freed !== NONE) {
      this.#free.set(units, this.#pageOf(freed).readUInt32LE(offsetOf(freed)));
      return freed;
    }
    if (units > PAGE_UNITS) throw new RangeError(`a string of ${units * UNIT_BYTES} bytes is larger than a page`);
    const last = this.#pages.length - 1;
    if ((this.#nextAddress - last * PAGE_UNITS + units) * UNIT_BYTES > (this.#pages[last] as Buffer).length)
      this.#nextAddress = (this.#pages.push(Buffer.allocUnsafeSlow(PAGE_UNITS * UNIT_BYTES)) - 1) * PAGE_UNITS;
    this.#nextAddress += units;
    return this.#nextAddress - units;
  }

  #pageOf(address: number): Buffer {
    return this.#pages[address >>> PAGE_BITS] as Buffer;
  }
}

function offsetOf(address: number): number {
  return (address & (PAGE_UNITS - 1)) * UNIT_BYTES;
}

function unitsFor(bytes: number): number {
  const units = Math.max(1, Math.ceil(bytes / UNIT_BYTES));
  const step = 2 ** Math.max(0, 32 - Math.clz32(units) - SIZE_BITS);
  return Math.ceil(units / step) * step;
}

/** Most strings are short, and for those a loop is several times faster than `Buffer.copy`. */
function copy(source: Buffer, start: number, end: number, target: Buffer, position: number): void {
  for (let from = start, to = position; from < end; ) target[to++] = source[from++] as number;
}
