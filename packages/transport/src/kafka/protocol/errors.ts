import errors from 'kafkajs/src/protocol/error.js';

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
  invalidTimestamp: 32,
  unsupportedSaslMechanism: 33,
  illegalSaslState: 34,
  topicAlreadyExists: 36,
  invalidReplicationFactor: 38,
  invalidConfig: 40,
  policyViolation: 44,
  outOfOrderSequenceNumber: 45,
  concurrentTransactions: 51,
  saslAuthenticationFailed: 58,
  memberIdRequired: 79,
} as const;

export const FORBIDDEN: readonly number[] = [ERROR.topicAuthorizationFailed, ERROR.clusterAuthorizationFailed];

/** Kafka's errors after code 88, where kafkajs's table ends, that the requests in apis.ts can be answered with. */
const NEWER_ERRORS: Array<[code: number, type: string, retriable: boolean, message: string]> = [
  [89, 'THROTTLING_QUOTA_EXCEEDED', true, 'A quota is used up for now'],
  [90, 'PRODUCER_FENCED', false, 'A newer writer with the same transactional id has fenced this one'],
  [91, 'RESOURCE_NOT_FOUND', false, 'The request names a resource that does not exist'],
  [97, 'PRINCIPAL_DESERIALIZATION_FAILURE', false, "The controller can't read the login that a broker passed on"],
  [100, 'UNKNOWN_TOPIC_ID', true, 'The broker does not know the topic yet'],
  [103, 'INCONSISTENT_TOPIC_ID', true, 'The broker holds another topic of the same name'],
  [105, 'TRANSACTIONAL_ID_NOT_FOUND', false, 'The coordinator does not know the transactional id'],
  [106, 'FETCH_SESSION_TOPIC_ID_ERROR', true, 'The fetch session disagrees about the id of a topic'],
  [108, 'NEW_LEADER_ELECTED', true, 'The partition has a new leader'],
  [109, 'OFFSET_MOVED_TO_TIERED_STORAGE', false, 'The offset has moved to tiered storage'],
  [110, 'FENCED_MEMBER_EPOCH', false, "The group has fenced this member's epoch"],
  [113, 'STALE_MEMBER_EPOCH', false, "This member's epoch in the group is out of date"],
  [114, 'MISMATCHED_ENDPOINT_TYPE', false, "The address is a controller's, not a broker's"],
  [120, 'TRANSACTION_ABORTABLE', false, 'The transaction has failed and must be aborted'],
  [129, 'REBOOTSTRAP_REQUIRED', true, "The client's list of brokers is out of date"],
];

// Added to kafkajs's own table, because its decoders throw from it.
for (const [code, type, retriable, message] of NEWER_ERRORS) errors.errorCodes.push({ code, type, retriable, message });

export function errorFromCode(code: number): Error {
  return errors.createErrorFromCode(code);
}

export function throwIfFailed(code: number): void {
  if (code !== ERROR.none) throw errorFromCode(code);
}

export function hasCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof Error && 'code' in error && codes.some((code) => code === error.code);
}
