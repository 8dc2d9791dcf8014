import { formatCount, INPUT_TOPICS, LIMITS, PARTITIONED_TOPICS, RECORD_BYTES, type Topic } from '@berth/api';
import type { ITopicConfig } from 'kafkajs';

const KB = 1024;
const MB = 1024 * KB;
const MINUTE_MS = 60_000;

const MESSAGE_BYTES = 2 * RECORD_BYTES;
const ORDERED_TOPICS: readonly Topic[] = ['reports', 'commands', 'claims', 'ledger'];

const LEDGER_SETTINGS = {
  'cleanup.policy': 'compact',
  // Keep segments small, because Kafka never compacts the active segment.
  'segment.bytes': 32 * MB,
  'segment.ms': 60 * MINUTE_MS,
  // A reader that follows the ledger must see every commit record, not only the latest.
  'min.compaction.lag.ms': 10 * MINUTE_MS,
  'delete.retention.ms': 24 * 60 * MINUTE_MS,
};

export type TopicSettings = ReadonlyMap<string, string>;

export const CHECKED_SETTINGS = ['cleanup.policy', 'max.message.bytes', 'min.insync.replicas'];

const SAFE_REPLICAS = 3;

export function defaultReplicas(brokerCount: number): number {
  return Math.min(SAFE_REPLICAS, brokerCount);
}

/** A majority of the replicas, except that two replicas are useful only if one of them may be down. */
function minInSyncReplicas(replicas: number): number {
  return replicas < SAFE_REPLICAS ? 1 : Math.floor(replicas / 2) + 1;
}

/** The configuration with which Berth creates a topic. Other settings follow the broker's defaults. */
export function topicConfigOf(
  topic: Topic,
  requestPartitions: number,
  replicationFactor: number,
): Omit<ITopicConfig, 'topic'> {
  const settings = {
    'max.message.bytes': MESSAGE_BYTES,
    'message.timestamp.type': 'LogAppendTime',
    'min.insync.replicas': minInSyncReplicas(replicationFactor),
    ...(topic === 'ledger' ? LEDGER_SETTINGS : { 'cleanup.policy': 'delete' }),
  };
  return {
    numPartitions: PARTITIONED_TOPICS.includes(topic) ? requestPartitions : 1,
    replicationFactor,
    configEntries: Object.entries(settings).map(([name, value]) => ({ name, value: String(value) })),
  };
}

/** Warns if a topic is less durable than Berth would make it. It is no error, as an operator may intend it. */
export function replicationWarning(replicas: number, wanted: number, settings: TopicSettings): string | undefined {
  const inSync = Number(settings.get('min.insync.replicas'));
  if (replicas >= wanted && inSync >= minInSyncReplicas(wanted)) return undefined;
  return `has ${formatCount(replicas, 'replica')} and min.insync.replicas=${inSync}, so losing a broker may lose what was answered; give it ${wanted} and ${minInSyncReplicas(wanted)}`;
}

/** Each problem completes a sentence that starts with the topic's name, and says how to fix it. */
export function topicProblems(topic: Topic, partitions: number, settings: TopicSettings | undefined): string[] {
  const problems: string[] = [];
  if (partitions !== 1 && ORDERED_TOPICS.includes(topic)) {
    problems.push(`has ${partitions} partitions, but its records must stay in order; make it again with 1 partition`);
  }
  if (!settings) return problems;
  const policy = settings.get('cleanup.policy');
  if (topic === 'ledger' && policy !== 'compact') {
    problems.push(`has cleanup.policy=${policy}, which would delete the cell's state; set cleanup.policy=compact`);
  }
  if (topic !== 'ledger' && policy?.includes('compact')) {
    problems.push(
      `has cleanup.policy=${policy}, which would drop records unread and refuse those without a key; set cleanup.policy=delete`,
    );
  }
  const messageBytes = Number(settings.get('max.message.bytes'));
  if (messageBytes < (INPUT_TOPICS.some((input) => input === topic) ? LIMITS.messageBytes : RECORD_BYTES + 64 * KB)) {
    problems.push(`has max.message.bytes=${messageBytes}, which is too small; set max.message.bytes=${MESSAGE_BYTES}`);
  }
  return problems;
}
