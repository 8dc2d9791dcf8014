import type { GroupMember, GroupMemberAssignment, ITopicConfig } from 'kafkajs';
import apiKeys from 'kafkajs/src/protocol/requests/apiKeys.js';
import protocol, { type Exchange } from 'kafkajs/src/protocol/requests/index.js';
import * as codecs from './codecs.ts';
import type { Compressor } from './compression.ts';

/** Every broker since Kafka 2.4 supports these versions. They are fixed so that the types below hold. */
const VERSIONS: Record<Api, number> = {
  Metadata: 7,
  CreateTopics: 3,
  DescribeConfigs: 2,
  IncrementalAlterConfigs: 0,
  GroupCoordinator: 2,
  DescribeGroups: 2,
  ListOffsets: 3,
  OffsetForLeaderEpoch: 3,
  Fetch: 11,
  InitProducerId: 1,
  AddPartitionsToTxn: 1,
  Produce: 7,
  EndTxn: 1,
  JoinGroup: 5,
  SyncGroup: 3,
  Heartbeat: 3,
  LeaveGroup: 3,
};

/** The versions of SaslHandshake and SaslAuthenticate, by API key. kafkajs sends these requests itself. */
export const SASL_VERSIONS = { 17: { minVersion: 1, maxVersion: 1 }, 36: { minVersion: 1, maxVersion: 1 } };

export const ISOLATION = { uncommitted: 0, committed: 1 } as const;

export interface BrokerNode {
  nodeId: number;
  host: string;
  port: number;
}

export interface ProducerIdentity {
  producerId: string;
  producerEpoch: number;
  transactionalId?: string;
}

export interface Message {
  key: string | Buffer | null;
  value: string | Buffer | null;
}

type ByTopic<Partition> = { topic: string; partitions: Partition[] }[];
type Member = { groupId: string; memberId: string };

/** The fields of each request and response that Berth uses, under kafkajs's names. */
interface Apis {
  Metadata(request: { topics: string[] }): codecs.MetadataResponse;
  CreateTopics(request: { topics: ITopicConfig[]; timeout: number; validateOnly: boolean }): {
    topicErrors: { topic: string; errorCode: number; errorMessage: string | null }[];
  };
  DescribeConfigs(request: { resources: { type: number; name: string; configNames: string[] }[] }): {
    resources: { configEntries: { configName: string; configValue: string | null; configSource: number }[] }[];
  };
  IncrementalAlterConfigs(request: { topic: string; name: string; value: string }): {
    errorCode: number;
    errorMessage: string | null;
  };
  DescribeGroups(request: { groupIds: string[] }): { groups: { members: unknown[] }[] };
  OffsetForLeaderEpoch(request: {
    topic: string;
    partition: number;
    currentLeaderEpoch: number;
    leaderEpoch: number;
  }): {
    errorCode: number;
    /** The latest epoch in the leader's log that is not after the one asked for, and the offset at which it ends. */
    leaderEpoch: number;
    endOffset: number;
  };
  GroupCoordinator(request: { groupId: string; coordinatorType: number }): { coordinator: BrokerNode };
  ListOffsets(request: { isolationLevel: number; topics: ByTopic<{ partition: number; timestamp: number }> }): {
    responses: ByTopic<{ partition: number; errorCode: number; offset: string }>;
  };
  Fetch(request: {
    isolationLevel: number;
    maxWaitTime: number;
    minBytes: number;
    maxBytes: number;
    topics: ByTopic<{ partition: number; currentLeaderEpoch: number; fetchOffset: number; maxBytes: number }>;
  }): codecs.FetchResponse;
  InitProducerId(request: { transactionalId: string | undefined; transactionTimeout: number }): ProducerIdentity;
  AddPartitionsToTxn(request: ProducerIdentity & { topics: ByTopic<number> }): unknown;
  Produce(
    request: ProducerIdentity & {
      acks: number;
      timeout: number;
      topicData: ByTopic<{
        partition: number;
        firstSequence: number;
        messages: Message[];
        compressor: Compressor;
        sentAt: number;
      }>;
    },
  ): { topics: { topicName: string; partitions: { partition: number; baseOffset: string }[] }[] };
  EndTxn(request: ProducerIdentity & { transactionResult: boolean }): unknown;
  JoinGroup(
    request: Member & {
      sessionTimeout: number;
      rebalanceTimeout: number;
      protocolType: string;
      groupProtocols: { name: string; metadata: Buffer }[];
    },
  ): { errorCode: number; generationId: number; leaderId: string; memberId: string; members: GroupMember[] };
  SyncGroup(request: Member & { generationId: number; groupAssignment: GroupMemberAssignment[] }): {
    memberAssignment: Buffer;
  };
  Heartbeat(request: Member & { groupGenerationId: number }): { errorCode: number };
  LeaveGroup(request: Member): unknown;
}

export type Api = keyof Apis;
export type Request<Name extends Api> = Parameters<Apis[Name]>[0];
export type Response<Name extends Api> = ReturnType<Apis[Name]>;

/** For these APIs the caller reads the error codes, as for all of `DECODERS`. For the others, kafkajs throws them. */
const CALLER_CHECKS_ERRORS = new Set<Api>(['CreateTopics', 'ListOffsets', 'JoinGroup', 'Heartbeat']);

const ENCODERS: { [Name in Api]?: (request: Request<Name>) => unknown } = {
  Metadata: codecs.encodeMetadataRequest,
  IncrementalAlterConfigs: codecs.encodeAlterConfigRequest,
  OffsetForLeaderEpoch: codecs.encodeEpochEndRequest,
  Produce: codecs.encodeProduceRequest,
};

const DECODERS: { [Name in Api]?: (payload: Buffer) => Promise<Response<Name>> } = {
  Metadata: codecs.decodeMetadataResponse,
  IncrementalAlterConfigs: codecs.decodeAlterConfigResponse,
  OffsetForLeaderEpoch: codecs.decodeEpochEndResponse,
  Fetch: codecs.decodeFetchResponse,
};

/** Pairs a request's encoder with its response's decoder: kafkajs's own, unless codecs.ts has one. */
export function buildExchange<Name extends Api>(api: Name, request: Request<Name>): Exchange {
  const [encode, decode] = [ENCODERS[api], DECODERS[api]];
  const header = { apiKey: apiKeys[api] as number, apiName: api, apiVersion: VERSIONS[api] };
  const parse = async (decoded: unknown): Promise<unknown> => decoded;
  if (encode && decode)
    return { request: { ...header, encode: async () => encode(request) }, response: { decode, parse } };
  const exchange = protocol.requests[api]?.protocol({ version: VERSIONS[api] })(request) as Exchange;
  if (encode) exchange.request.encode = async () => encode(request);
  if (!decode && !CALLER_CHECKS_ERRORS.has(api)) return exchange;
  return { request: exchange.request, response: { decode: decode ?? exchange.response.decode, parse } };
}

export function addressOf({ host, port }: BrokerNode): string {
  return `${host}:${port}`;
}
