// The two messages that carry records. kafkajs encodes and decodes all others.

import Decoder from 'kafkajs/src/protocol/decoder.js';
import Encoder from 'kafkajs/src/protocol/encoder.js';
import type { Request } from './apis.ts';
import { encodeBatch } from './record-batch.ts';

export interface AbortedTransaction {
  readonly producerId: string;
  readonly firstOffset: number;
}

export interface FetchedPartition {
  readonly errorCode: number;
  readonly lastStableOffset: number;
  readonly abortedTransactions: readonly AbortedTransaction[];
  readonly batches: Buffer;
}

export interface FetchResponse {
  readonly errorCode: number;
  readonly topics: ReadonlyMap<string, ReadonlyMap<number, FetchedPartition>>;
}

/**
 * Decodes a Fetch response of version 11. kafkajs's decoder flattens batches into records, which loses the offsets of a
 * batch that compaction has emptied. A reader then could not tell such a batch from one too large to fetch, and could
 * not skip it.
 */
export async function decodeFetchResponse(payload: Buffer): Promise<FetchResponse> {
  const decoder = new Decoder(payload);
  const _throttleTime = decoder.readInt32();
  const errorCode = decoder.readInt16();
  const _sessionId = decoder.readInt32();
  const topics = new Map<string, Map<number, FetchedPartition>>();
  // A topic is listed more than once if its partitions were not adjacent in the request.
  decoder.readArray(() => {
    const name = decoder.readString();
    const partitions = topics.get(name) ?? new Map<number, FetchedPartition>();
    decoder.readArray(() => partitions.set(decoder.readInt32(), decodePartition(decoder)));
    topics.set(name, partitions);
  });
  return { errorCode, topics };
}

function decodePartition(decoder: Decoder): FetchedPartition {
  const errorCode = decoder.readInt16();
  const _highWatermark = decoder.readInt64();
  const lastStableOffset = Number(decoder.readInt64());
  const _logStartOffset = decoder.readInt64();
  const abortedTransactions = decoder.readArray(() => ({
    producerId: decoder.readInt64().toString(),
    firstOffset: Number(decoder.readInt64()),
  }));
  const _preferredReadReplica = decoder.readInt32();
  return { errorCode, lastStableOffset, abortedTransactions, batches: decoder.readBytes() ?? Buffer.alloc(0) };
}

/** Encodes a Produce request. Versions 3 to 8 have the same layout. */
export function encodeProduceRequest({ acks, timeout, topicData, ...producer }: Request<'Produce'>): Encoder {
  const encoder = new Encoder()
    .writeString(producer.transactionalId ?? null)
    .writeInt16(acks)
    .writeInt32(timeout)
    .writeInt32(topicData.length);
  for (const { topic, partitions } of topicData) {
    encoder.writeString(topic).writeInt32(partitions.length);
    for (const { partition, messages, firstSequence } of partitions)
      encoder.writeInt32(partition).writeBytes(encodeBatch(messages, producer, firstSequence));
  }
  return encoder;
}
