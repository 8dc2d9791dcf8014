// Encodes and decodes Kafka's record batch format, version 2. kafkajs's codec allocates several buffers and 64-bit
// numbers for each record, which costs more than all of Berth's own work on that record.
import { crc32c } from '@node-rs/crc32';
import type { TimedRecord } from '../../log/log.ts';
import type { Message, ProducerIdentity } from './apis.ts';
import { type Compressor, DECOMPRESSORS } from './compression.ts';

/** The byte offset of each header field. */
const HEADER = {
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  firstTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  firstSequence: 53,
  count: 57,
  records: 61,
} as const;
const MAGIC = 2;
const CODEC_BITS = 0x07;
const LOG_APPEND_TIME = 0x08;
const TRANSACTIONAL = 0x10;
const CONTROL = 0x20;
const ABSENT = -1;
/** A record's overhead: four varints, and a byte each for the attributes, the timestamp and the header count. */
export const MAX_FRAMING_BYTES = 4 * 5 + 3;
/** Less has too few repeats to pay for a codec's set-up, here and in the broker. */
const MIN_COMPRESSED_BYTES = 2048;

export interface RecordBatch {
  /** One past the batch's last offset, even if compaction has removed that record. */
  readonly end: number;
  /** The epoch of the leader that appended the batch. */
  readonly leaderEpoch: number;
  readonly producerId: string;
  readonly inTransaction: boolean;
  readonly isControlBatch: boolean;
  readonly records: readonly TimedRecord[];
}

export function encodeBatch(
  messages: readonly Message[],
  producer: ProducerIdentity,
  firstSequence: number,
  compressor: Compressor,
  sentAt = Date.now(),
): Buffer {
  const lengths = new Int32Array(2 * messages.length);
  let maxBytes: number = HEADER.records;
  for (const [index, { key, value }] of messages.entries()) {
    lengths[2 * index] = key === null ? ABSENT : Buffer.byteLength(key);
    lengths[2 * index + 1] = value === null ? ABSENT : Buffer.byteLength(value);
    maxBytes += MAX_FRAMING_BYTES + (lengths[2 * index] as number) + (lengths[2 * index + 1] as number);
  }
  const cursor = new ByteCursor(Buffer.allocUnsafe(maxBytes), HEADER.records);
  for (const [index, { key, value }] of messages.entries()) {
    const [keyLength, valueLength] = [lengths[2 * index] as number, lengths[2 * index + 1] as number];
    cursor.writeVarint(3 + varintBytes(index) + fieldBytes(keyLength) + fieldBytes(valueLength));
    cursor.writeVarint(0); // Attributes
    cursor.writeVarint(0); // Timestamp delta
    cursor.writeVarint(index); // Offset delta
    cursor.writeField(key, keyLength);
    cursor.writeField(value, valueLength);
    cursor.writeVarint(0); // Header count
  }
  const body = cursor.bytes.subarray(HEADER.records, cursor.at);
  const compressed = body.length < MIN_COMPRESSED_BYTES ? body : compressor.compress(body);
  const codec = compressed.length < body.length ? compressor.codec : 0;
  const batch = cursor.bytes.subarray(0, HEADER.records + (codec ? compressed.copy(body) : body.length));
  const now = BigInt(sentAt);
  batch.writeBigInt64BE(0n, 0);
  batch.writeInt32BE(batch.length - HEADER.leaderEpoch, HEADER.length);
  batch.writeInt32BE(ABSENT, HEADER.leaderEpoch);
  batch.writeInt8(MAGIC, HEADER.magic);
  batch.writeInt16BE(codec | (producer.transactionalId ? TRANSACTIONAL : 0), HEADER.attributes);
  batch.writeInt32BE(messages.length - 1, HEADER.lastOffsetDelta);
  batch.writeBigInt64BE(now, HEADER.firstTimestamp);
  batch.writeBigInt64BE(now, HEADER.maxTimestamp);
  batch.writeBigInt64BE(BigInt(producer.producerId), HEADER.producerId);
  batch.writeInt16BE(producer.producerEpoch, HEADER.producerEpoch);
  batch.writeInt32BE(firstSequence, HEADER.firstSequence);
  batch.writeInt32BE(messages.length, HEADER.count);
  batch.writeUInt32BE(checksumOf(batch), HEADER.crc);
  return batch;
}

function checksumOf(batch: Buffer): number {
  return crc32c(batch.subarray(HEADER.attributes));
}

/** A batch differs from what its producer sent. */
export class CorruptBatch extends Error {}

/** Yields the complete batches, or throws CorruptBatch. The broker cuts the last one at the fetch's size limit. */
export async function* decodeBatches(bytes: Buffer): AsyncGenerator<RecordBatch> {
  for (let start = 0; start + HEADER.leaderEpoch <= bytes.length; ) {
    const end = start + HEADER.leaderEpoch + bytes.readInt32BE(start + HEADER.length);
    if (end > bytes.length) return;
    const batch = bytes.subarray(start, end);
    if (end < start + HEADER.records || checksumOf(batch) !== batch.readUInt32BE(HEADER.crc)) throw new CorruptBatch();
    const attributes = batch.readInt16BE(HEADER.attributes);
    const decompress = batch.readInt32BE(HEADER.count) > 0 && DECOMPRESSORS[attributes & CODEC_BITS];
    const body = batch.subarray(HEADER.records);
    yield {
      end: Number(batch.readBigInt64BE(0)) + batch.readInt32BE(HEADER.lastOffsetDelta) + 1,
      leaderEpoch: batch.readInt32BE(HEADER.leaderEpoch),
      producerId: String(batch.readBigInt64BE(HEADER.producerId)),
      inTransaction: (attributes & TRANSACTIONAL) !== 0,
      isControlBatch: (attributes & CONTROL) !== 0,
      records: decodeRecords(batch, decompress ? await decompress(body) : body),
    };
    start = end;
  }
}

/** Skips the records' headers. It checks no bounds, because the broker has validated the framing. */
function decodeRecords(header: Buffer, body: Buffer): TimedRecord[] {
  const [firstOffset, count] = [Number(header.readBigInt64BE(0)), header.readInt32BE(HEADER.count)];
  const firstTimestamp = Number(header.readBigInt64BE(HEADER.firstTimestamp));
  // The broker puts its own time in the header's maximum, and leaves the sender's timestamps as they were.
  const isStamped = (header.readInt16BE(HEADER.attributes) & LOG_APPEND_TIME) !== 0;
  const appendTime = isStamped ? Number(header.readBigInt64BE(HEADER.maxTimestamp)) : undefined;
  const cursor = new ByteCursor(body, 0);
  const records: TimedRecord[] = [];
  while (records.length < count) {
    const end = cursor.readVarint() + cursor.at;
    cursor.at += 1; // Attributes
    const timestamp = firstTimestamp + cursor.readVarlong();
    // A record with no time at all must not look decades old.
    const sentAt = timestamp === ABSENT ? (appendTime ?? Date.now()) : timestamp;
    const offset = firstOffset + cursor.readVarint();
    records.push({ offset, key: cursor.readField(), value: cursor.readField(), time: appendTime ?? sentAt, sentAt });
    cursor.at = end;
  }
  return records;
}

class ByteCursor {
  readonly bytes: Buffer;
  at: number;

  constructor(bytes: Buffer, at: number) {
    this.bytes = bytes;
    this.at = at;
  }

  /** Reads a zigzag varint of up to 32 bits. */
  readVarint(): number {
    let zigzag = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.bytes[this.at++] as number;
      zigzag |= (byte & 0x7f) << shift;
      if (!(byte & 0x80)) return (zigzag >>> 1) ^ -(zigzag & 1);
    }
  }

  /** Reads a zigzag varint of up to 53 bits. */
  readVarlong(): number {
    let zigzag = 0;
    for (let scale = 1; ; scale *= 0x80) {
      const byte = this.bytes[this.at++] as number;
      zigzag += (byte & 0x7f) * scale;
      if (!(byte & 0x80)) return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    }
  }

  writeVarint(number: number): void {
    let zigzag = zigzagOf(number);
    for (; zigzag > 0x7f; zigzag >>>= 7) this.bytes[this.at++] = zigzag | 0x80;
    this.bytes[this.at++] = zigzag;
  }

  readField(): Buffer | null {
    const length = this.readVarint();
    if (length === ABSENT) return null;
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  writeField(field: Message['value'], length: number): void {
    this.writeVarint(length);
    if (typeof field === 'string') this.at += this.bytes.write(field, this.at);
    else if (field) this.at += field.copy(this.bytes, this.at);
  }
}

function zigzagOf(number: number): number {
  return ((number << 1) ^ (number >> 31)) >>> 0;
}

function varintBytes(number: number): number {
  return Math.ceil((32 - Math.clz32(zigzagOf(number) | 1)) / 7);
}

function fieldBytes(length: number): number {
  return varintBytes(length) + Math.max(0, length);
}
