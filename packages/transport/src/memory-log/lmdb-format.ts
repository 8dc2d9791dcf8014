/*
 * Format 1. `ledger.mdb` holds these databases:
 *   meta      "format" → 1, and "ends" → { topic: [end offset of each partition], checksum }, both as JSON
 *   records   SHA-256 of a record's key → offset (8 bytes), key length (4 bytes), key, value; big-endian
 *   history, usage   a record's offset → [time, key, value] in MessagePack. A file of 0.1.0 lacks these two
 * Keys are hashed because they may be longer than LMDB allows. LMDB has no checksums, so `checksum` is the sum of the
 * CRC-32 of each record and of the end offsets. It lies in "ends" because 0.1.0, which writes none, replaces that.
 */
import { hash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import type { Topic } from '@berth/api';
import type { LogRecord } from '../log/log.ts';

export const FORMAT = 1;
export const META = { name: 'meta', encoding: 'json' } as const;
export const RECORDS = { name: 'records', encoding: 'binary', keyEncoding: 'binary' } as const;
const KEY_LENGTH_AT = 8;
const KEY_AT = 12;

export type EndOffsets = Record<Topic, number[]>;
export type StoredEnds = Partial<EndOffsets> & { readonly checksum?: number };

export function digestOf(key: Buffer): Buffer {
  return hash('sha256', key, 'buffer');
}

export function encode(offset: number, key: Buffer, value: Buffer): Buffer {
  const header = Buffer.allocUnsafe(KEY_AT);
  header.writeBigUInt64BE(BigInt(offset));
  header.writeUInt32BE(key.length, KEY_LENGTH_AT);
  return Buffer.concat([header, key, value]);
}

export function decode(stored: Buffer): LogRecord & { readonly key: Buffer } {
  const valueAt = KEY_AT + stored.readUInt32BE(KEY_LENGTH_AT);
  const offset = Number(stored.readBigUInt64BE());
  return { offset, key: stored.subarray(KEY_AT, valueAt), value: stored.subarray(valueAt) };
}

export function updateChecksum(checksum: number, added: Buffer | string = '', removed: Buffer | string = ''): number {
  return (checksum + crc32(added) - crc32(removed)) >>> 0;
}
