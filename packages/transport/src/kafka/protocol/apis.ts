import type { GroupMember, GroupMemberAssignment, ITopicConfig, PartitionMetadata } from 'kafkajs';
import errors from 'kafkajs/src/protocol/error.js';
import protocol, { type Exchange } from 'kafkajs/src/protocol/requests/index.js';
import { decodeFetchResponse, encodeProduceRequest, type FetchResponse } from './codecs.ts';

/** Every broker since Kafka 2.4 supports these versions. They are fixed so that the types below hold. */
const VERSIONS: Record<Api, number> = {
  Metadata: 6,
  CreateTopics: 3,
  GroupCoordinator: 2,
  ListOffsets: 3,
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
  Metadata(request: { topics: string[]; allowAutoTopicCreation: false }): {
    brokers: BrokerNode[];
    controllerId: number;
    topicMetadata: { topic: string; topicErrorCode: number; partitionMetadata: PartitionMetadata[] }[];
  };
  CreateTopics(request: { topics: ITopicConfig[]; timeout: number }): {
    topicErrors: { topic: string; errorCode: number; errorMessage: string | null }[];
  };
  GroupCoordinator(request: { groupId: string; coordinatorType: number }): { coordinator: BrokerNode };
  ListOffsets(request: { isolationLevel: number; topics: ByTopic<{ partition: number; timestamp: number }> }): {
    responses: ByTopic<{ partition: number; offset: string }>;
  };
  Fetch(request: {
    isolationLevel: number;
    maxWaitTime: number;
    minBytes: number;
    maxBytes: number;
    topics: ByTopic<{ partition: number; fetchOffset: number; maxBytes: number }>;
  }): FetchResponse;
  InitProducerId(request: { transactionalId: string | undefined; transactionTimeout: number }): ProducerIdentity;
  AddPartitionsToTxn(request: ProducerIdentity & { topics: ByTopic<number> }): unknown;
  Produce(
    request: ProducerIdentity & {
      acks: number;
      timeout: number;
      topicData: ByTopic<{ partition: number; firstSequence: number; messages: Message[] }>;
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

/** For these APIs the caller reads the error codes. For the others, kafkajs throws the first error in the response. */
const CALLER_CHECKS_ERRORS = new Set<Api>(['Metadata', 'CreateTopics', 'Fetch', 'JoinGroup', 'Heartbeat']);

export const ERROR = {
  none: 0,
  offsetOutOfRange: 1,
  unknownTopicOrPartition: 3,
  leaderNotAvailable: 5,
  invalidTopic: 17,
  illegalGeneration: 22,
  inconsistentGroupProtocol: 23,
  unknownMemberId: 25,
  invalidSessionTimeout: 26,
  rebalanceInProgress: 27,
  topicAuthorizationFailed: 29,
  groupAuthorizationFailed: 30,
  clusterAuthorizationFailed: 31,
  unsupportedSaslMechanism: 33,
  illegalSaslState: 34,
  topicAlreadyExists: 36,
  invalidReplicationFactor: 38,
  invalidConfig: 40,
  policyViolation: 44,
  concurrentTransactions: 51,
  saslAuthenticationFailed: 58,
  memberIdRequired: 79,
} as const;

export const FORBIDDEN: readonly number[] = [ERROR.topicAuthorizationFailed, ERROR.clusterAuthorizationFailed];

/** Pairs a request's encoder with its response's decoder: kafkajs's own, except for Produce and Fetch. */
export function buildExchange<Name extends Api>(api: Name, request: Request<Name>): Exchange {
  const standard = protocol.requests[api]?.protocol({ version: VERSIONS[api] })(request) as Exchange;
  if (api === 'Produce') standard.request.encode = async () => encodeProduceRequest(request as Request<'Produce'>);
  if (!CALLER_CHECKS_ERRORS.has(api)) return standard;
  const decode = api === 'Fetch' ? decodeFetchResponse : standard.response.decode;
  return { request: standard.request, response: { decode, parse: async (decoded) => decoded } };
}

export function errorFromCode(code: number): Error {
  return errors.createErrorFromCode(code);
}

export function throwIfFailed(code: number): void {
  if (code !== ERROR.none) throw errorFromCode(code);
}

export function hasCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof Error && 'code' in error && codes.some((code) => code === error.code);
}

export function addressOf({ host, port }: BrokerNode): string {
  return `${host}:${port}`;
}
