import { hashOf } from './hash-index.ts';
import { NONE } from './table.ts';

/** Blocks are multiples of this, so an address of 32 bits reaches 32 GB. */
const UNIT_BYTES = 8;
/** A block starts with the length of its text. Once freed, it has the address of the one freed before it there. */
const HEADER_BYTES = 4;
/** A full page is larger than any record. The first few are smaller, because many states are tiny. */
const PAGE_BITS = 20;
const PAGE_UNITS = 2 ** PAGE_BITS;
const FIRST_PAGE_BYTES = 1024;
const PAGE_GROWTH = 4;
/** A block's size is rounded up to this many significant bits, so that a freed block suits later texts. */
const SIZE_BITS = 4;
const [SHORT_TEXT, MAX_ASCII] = [64, 0x7f];

/** Some UTF-8 in a buffer. */
export interface Bytes {
  readonly buffer: Buffer;
  readonly start: number;
  readonly end: number;
}

let scratch = Buffer.allocUnsafeSlow(4096);

/** Valid until the next call. The text must be well-formed Unicode, as names and JSON are. */
export function bytesOf(text: string): Bytes {
  if (3 * text.length > scratch.length) scratch = Buffer.allocUnsafeSlow(3 * text.length);
  // For a name, the call of `write` would take longer than this loop.
  let end = 0;
  if (text.length <= SHORT_TEXT)
    for (; end < text.length && text.charCodeAt(end) <= MAX_ASCII; end++) scratch[end] = text.charCodeAt(end);
  return { buffer: scratch, start: 0, end: end === text.length ? end : scratch.write(text) };
}

export function hashOfBytes({ buffer, start, end }: Bytes): number {
  return hashOf(buffer, start, end);
}

export function areEqual(a: Bytes, b: Bytes): boolean {
  if (a.end - a.start !== b.end - b.start) return false;
  for (let inA = a.start, inB = b.start; inA < a.end; ) if (a.buffer[inA++] !== b.buffer[inB++]) return false;
  return true;
}

/** Returns the length. Most texts are short, and for those a loop is several times faster than `Buffer.copy`. */
export function copyBytes({ buffer, start, end }: Bytes, target: Buffer, position: number): number {
  if (end - start > 2 * SHORT_TEXT) return buffer.copy(target, position, start, end);
  for (let from = start, to = position; from < end; ) target[to++] = buffer[from++] as number;
  return end - start;
}

/** Keeps texts outside the heap, each at an address. */
export class TextStore {
  readonly #pages: Buffer[] = [Buffer.allocUnsafe(FIRST_PAGE_BYTES)];
  /** By size in units: the last block that was freed. */
  readonly #free = new Map<number, number>();
  #nextAddress = 1;

  add(bytes: Bytes): number {
    const address = this.#allocate(unitsFor(bytes));
    const page = this.#pageOf(address);
    page.writeUInt32LE(copyBytes(bytes, page, offsetOf(address) + HEADER_BYTES), offsetOf(address));
    return address;
  }

  remove(address: number): void {
    const units = unitsFor(this.bytesAt(address));
    this.#pageOf(address).writeUInt32LE(this.#free.get(units) ?? NONE, offsetOf(address));
    this.#free.set(units, address);
  }

  bytesAt(address: number): Bytes {
    const buffer = this.#pageOf(address);
    const start = offsetOf(address) + HEADER_BYTES;
    return { buffer, start, end: start + buffer.readUInt32LE(offsetOf(address)) };
  }

  textAt(address: number): string {
    const { buffer, start, end } = this.bytesAt(address);
    return buffer.toString('utf8', start, end);
  }

  #allocate(units: number): number {
    const freed = this.#free.get(units) ?? NONE;
    if (freed !== NONE) {
      this.#free.set(units, this.#pageOf(freed).readUInt32LE(offsetOf(freed)));
      return freed;
    }
    if (units > PAGE_UNITS) throw new RangeError(`a text of ${units * UNIT_BYTES} bytes is larger than a page`);
    const last = this.#pages.length - 1;
    const { length } = this.#pages[last] as Buffer;
    if ((this.#nextAddress - last * PAGE_UNITS + units) * UNIT_BYTES > length) {
      const bytes = Math.max(units * UNIT_BYTES, Math.min(PAGE_GROWTH * length, PAGE_UNITS * UNIT_BYTES));
      this.#pages.push(Buffer.allocUnsafeSlow(bytes));
      this.#nextAddress = (last + 1) * PAGE_UNITS;
    }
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

function unitsFor({ start, end }: Bytes): number {
  const units = Math.ceil((HEADER_BYTES + end - start) / UNIT_BYTES);
  const step = 1 << Math.max(0, 32 - Math.clz32(units) - SIZE_BITS);
  return Math.ceil(units / step) * step;
}
