// Kafka's record batch, version 2. kafkajs's own codec allocates several buffers and 64-bit numbers for each record,
// which took more time than all of Berth's work on it.
import './codecs.ts';
import compression from 'kafkajs/src/protocol/message/compression/index.js';
import crc32C from 'kafkajs/src/protocol/recordBatch/crc32C/index.js';
import type { LogRecord } from '../log.ts';
import type { Message, ProducerIdentity } from './protocol.ts';

/** Where each field of the header lies. */
const AT = {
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
const TRANSACTIONAL = 0x10;
const CONTROL = 0x20;
const ABSENT = -1;
/** Four varints, and a byte each for the attributes, the timestamp and the number of headers. */
const MOST_FRAMING_BYTES = 4 * 5 + 3;

export interface RecordBatch {
  /** One past its last offset, even if compaction has removed that record. */
  readonly end: number;
  readonly producerId: string;
  readonly inTransaction: boolean;
  readonly isControlBatch: boolean;
  readonly records: readonly LogRecord[];
}

export function encodeBatch(
  messages: readonly Message[],
  producer: ProducerIdentity,
  firstSequence: number,
): Buffer {
  const lengths = new Int32Array(2 * messages.length);
  let most: number = AT.records;
  for (const [index, { key, value }] of messages.entries()) {
    lengths[2 * index] = key === null ? ABSENT : Buffer.byteLength(key);
    lengths[2 * index + 1] = value === null ? ABSENT : Buffer.byteLength(value);
    most += MOST_FRAMING_BYTES + (lengths[2 * index] as number) + (lengths[2 * index + 1] as number);
  }
  const cursor = new Cursor(Buffer.allocUnsafe(most), AT.records);
  for (const [index, { key, value }] of messages.entries()) {
    const [keyLength, valueLength] = [lengths[2 * index] as number, lengths[2 * index + 1] as number];
    cursor.writeVarint(3 + varintBytes(index) + fieldBytes(keyLength) + fieldBytes(valueLength));
    cursor.writeVarint(0);
    cursor.writeVarint(0);
    cursor.writeVarint(index);
    cursor.writeField(key, keyLength);
    cursor.writeField(value, valueLength);
    cursor.writeVarint(0);
  }
  const batch = cursor.bytes.subarray(0, cursor.at);
  const now = BigInt(Date.now());
  batch.writeBigInt64BE(0n, 0);
  batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length);
  batch.writeInt32BE(ABSENT, AT.leaderEpoch);
  batch.writeInt8(MAGIC, AT.magic);
  batch.writeInt16BE(producer.transactionalId ? TRANSACTIONAL : 0, AT.attributes);
  batch.writeInt32BE(messages.length - 1, AT.lastOffsetDelta);
  batch.writeBigInt64BE(now, AT.firstTimestamp);
  batch.writeBigInt64BE(now, AT.maxTimestamp);
  batch.writeBigInt64BE(BigInt(producer.producerId), AT.producerId);
  batch.writeInt16BE(producer.producerEpoch, AT.producerEpoch);
  batch.writeInt32BE(firstSequence, AT.firstSequence);
  batch.writeInt32BE(messages.length, AT.count);
  batch.writeUInt32BE(crc32C(batch.subarray(AT.attributes)), AT.crc);
  return batch;
}

/** Yields the whole batches. The broker cuts the last one off wherever the size limit falls. */
export async function* decodeBatches(bytes: Buffer): AsyncGenerator<RecordBatch> {
  for (let start = 0; start + AT.leaderEpoch <= bytes.length; ) {
    const end = start + AT.leaderEpoch + bytes.readInt32BE(start + AT.length);
    if (end > bytes.length) return;
    const batch = bytes.subarray(start, end);
    const attributes = batch.readInt16BE(AT.attributes);
    const [firstOffset, count] = [Number(batch.readBigInt64BE(0)), batch.readInt32BE(AT.count)];
    const codec = count > 0 && compression.lookupCodecByAttributes(attributes);
    const body = batch.subarray(AT.records);
    yield {
      end: firstOffset + batch.readInt32BE(AT.lastOffsetDelta) + 1,
      producerId: String(batch.readBigInt64BE(AT.producerId)),
      inTransaction: (attributes & TRANSACTIONAL) !== 0,
      isControlBatch: (attributes & CONTROL) !== 0,
      records: decodeRecords(codec ? await codec.decompress(body) : body, count, firstOffset),
    };
    start = end;
  }
}

/** The broker has checked the framing. Timestamps and headers are stepped over. */
function decodeRecords(bytes: Buffer, count: number, firstOffset: number): LogRecord[] {
  const cursor = new Cursor(bytes, 0);
  const records: LogRecord[] = [];
  while (records.length < count) {
    const end = cursor.readVarint() + cursor.at;
    cursor.at += 1;
    cursor.readVarint();
    records.push({
      offset: firstOffset + cursor.readVarint(),
      key: cursor.readField(),
      value: cursor.readField(),
    });
    cursor.at = end;
  }
  return records;
}

class Cursor {
  readonly bytes: Buffer;
  at: number;

  constructor(bytes: Buffer, at: number) {
    this.bytes = bytes;
    this.at = at;
  }

  /** Zigzag, seven bits at a time. It steps over a longer number correctly, but gives only 32 bits of it. */
  readVarint(): number {
    let zigzag = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.bytes[this.at++] as number;
      zigzag |= (byte & 0x7f) << shift;
      if (!(byte & 0x80)) return (zigzag >>> 1) ^ -(zigzag & 1);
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
