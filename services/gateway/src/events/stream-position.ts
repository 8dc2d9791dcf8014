import { JSON_TOPICS, type JsonTopic } from '@berth/api';

/** The next offset in each partition of each topic of a stream. */
export type StreamPosition = Map<JsonTopic, number[]>;

/** For each partition: the index of its topic, and its offset. The length says nothing about the offsets. */
const [TOPIC_BYTES, OFFSET_BYTES] = [1, 6];
const ENTRY_BYTES = TOPIC_BYTES + OFFSET_BYTES;

export function encodePosition(position: StreamPosition): Buffer {
  let length = 0;
  for (const offsets of position.values()) length += offsets.length * ENTRY_BYTES;
  const bytes = Buffer.allocUnsafe(length);
  let at = 0;
  for (const [topic, offsets] of position)
    for (const offset of offsets)
      at = bytes.writeUIntBE(offset, bytes.writeUInt8(JSON_TOPICS.indexOf(topic), at), OFFSET_BYTES);
  return bytes;
}

export function decodePosition(bytes: Buffer | undefined): StreamPosition | undefined {
  if (!bytes?.length || bytes.length % ENTRY_BYTES > 0) return undefined;
  const position: StreamPosition = new Map();
  for (let at = 0; at < bytes.length; at += ENTRY_BYTES) {
    const topic = JSON_TOPICS[bytes.readUInt8(at)];
    if (!topic) return undefined;
    position.set(topic, [...(position.get(topic) ?? []), bytes.readUIntBE(at + TOPIC_BYTES, OFFSET_BYTES)]);
  }
  return position;
}
