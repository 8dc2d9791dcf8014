// The messages that carry records, and those that kafkajs lacks. It encodes and decodes all others.

import kafkajs from 'kafkajs';
import Decoder from 'kafkajs/src/protocol/decoder.js';
import Encoder from 'kafkajs/src/protocol/encoder.js';
import type { BrokerNode, Request, Response } from './apis.ts';
import { encodeBatch } from './record-batch.ts';

const CONSUMER_REPLICA_ID = -1;
const SET_CONFIG = 0;

/** kafkajs sends nothing more on the connection for this many milliseconds. */
type Throttled<Body> = Promise<Body & { clientSideThrottleTime: number }>;

interface PartitionMetadata {
  readonly partitionId: number;
  readonly leader: number;
  readonly leaderEpoch: number;
  readonly replicas: readonly number[];
}

export interface MetadataResponse {
  readonly brokers: readonly BrokerNode[];
  readonly controllerId: number;
  readonly topicMetadata: ReadonlyArray<{ topic: string; topicErrorCode: number; partitions: PartitionMetadata[] }>;
}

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
export async function decodeFetchResponse(payload: Buffer): Throttled<FetchResponse> {
  const decoder = new Decoder(payload);
  const clientSideThrottleTime = decoder.readInt32();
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
  return { errorCode, topics, clientSideThrottleTime };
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
    for (const { partition, messages, firstSequence, compressor, sentAt } of partitions)
      encoder.writeInt32(partition).writeBytes(encodeBatch(messages, producer, firstSequence, compressor, sentAt));
  }
  return encoder;
}

/** Encodes a Metadata request of version 7, which creates no topic. */
export function encodeMetadataRequest({ topics }: Request<'Metadata'>): Encoder {
  return new Encoder().writeArray(topics).writeBoolean(false);
}

/** Decodes a Metadata response of version 7, the first with leader epochs. */
export async function decodeMetadataResponse(payload: Buffer): Throttled<MetadataResponse> {
  const decoder = new Decoder(payload);
  const readNodeIds = (): number[] => decoder.readArray(() => decoder.readInt32());
  const clientSideThrottleTime = decoder.readInt32();
  const brokers = decoder.readArray(() => ({
    nodeId: decoder.readInt32(),
    host: decoder.readString(),
    port: decoder.readInt32(),
    rack: decoder.readString(),
  }));
  const _clusterId = decoder.readString();
  const controllerId = decoder.readInt32();
  const topicMetadata = decoder.readArray(() => ({
    topicErrorCode: decoder.readInt16(),
    topic: decoder.readString(),
    isInternal: decoder.readBoolean(),
    partitions: decoder.readArray(() => ({
      errorCode: decoder.readInt16(),
      partitionId: decoder.readInt32(),
      leader: decoder.readInt32(),
      leaderEpoch: decoder.readInt32(),
      replicas: readNodeIds(),
      inSyncReplicas: readNodeIds(),
      offlineReplicas: readNodeIds(),
    })),
  }));
  return { brokers, controllerId, topicMetadata, clientSideThrottleTime };
}

/** Encodes an OffsetForLeaderEpoch request of version 3, for one partition. */
export function encodeEpochEndRequest(request: Request<'OffsetForLeaderEpoch'>): Encoder {
  const { topic, partition, currentLeaderEpoch, leaderEpoch } = request;
  const epochs = new Encoder().writeInt32(partition).writeInt32(currentLeaderEpoch).writeInt32(leaderEpoch);
  return new Encoder()
    .writeInt32(CONSUMER_REPLICA_ID)
    .writeArray([new Encoder().writeString(topic).writeArray([epochs])]);
}

export async function decodeEpochEndResponse(payload: Buffer): Throttled<Response<'OffsetForLeaderEpoch'>> {
  const decoder = new Decoder(payload);
  const clientSideThrottleTime = decoder.readInt32();
  const [_topicCount, _topic, _partitionCount] = [decoder.readInt32(), decoder.readString(), decoder.readInt32()];
  const [errorCode, _partition, leaderEpoch] = [decoder.readInt16(), decoder.readInt32(), decoder.readInt32()];
  return { errorCode, leaderEpoch, endOffset: Number(decoder.readInt64()), clientSideThrottleTime };
}

/**
 * Encodes an IncrementalAlterConfigs request of version 0, which changes one setting of one topic. The AlterConfigs of
 * kafkajs would reset all of the topic's other settings.
 */
export function encodeAlterConfigRequest({ topic, name, value }: Request<'IncrementalAlterConfigs'>): Encoder {
  const change = new Encoder().writeString(name).writeInt8(SET_CONFIG).writeString(value);
  const resource = new Encoder().writeInt8(kafkajs.ConfigResourceTypes.TOPIC).writeString(topic).writeArray([change]);
  return new Encoder().writeArray([resource]).writeBoolean(false);
}

export async function decodeAlterConfigResponse(payload: Buffer): Throttled<Response<'IncrementalAlterConfigs'>> {
  const decoder = new Decoder(payload);
  const [clientSideThrottleTime, _resourceCount] = [decoder.readInt32(), decoder.readInt32()];
  return { errorCode: decoder.readInt16(), errorMessage: decoder.readString(), clientSideThrottleTime };
}
