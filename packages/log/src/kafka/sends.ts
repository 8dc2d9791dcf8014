import type { Message } from './protocol.ts';

/** With its framing, a full send still fits in the 1 MiB that a topic accepts by default. */
export const SEND_BYTES = 1_000_000;
export const SEND_RECORDS = 1500;

export function sizeOf({ key, value }: Message): number {
  return Buffer.byteLength(key ?? '') + Buffer.byteLength(value ?? '');
}

/** Cuts records into sends, in order. A record too large for a send has one to itself. */
export function splitIntoSends<Item extends Message>(records: readonly Item[]): Item[][] {
  const sends: Item[][] = [];
  let bytes = 0;
  for (const record of records) {
    const size = sizeOf(record);
    const last = sends.at(-1);
    if (last && last.length < SEND_RECORDS && bytes + size <= SEND_BYTES) {
      last.push(record);
      bytes += size;
    } else {
      sends.push([record]);
      bytes = size;
    }
  }
  return sends;
}
