import { RECORD_BYTES, type Topic } from '@berth/contracts';
import type { ITopicConfig } from 'kafkajs';

const KB = 1024;
const MB = 1024 * KB;
const MINUTE_MS = 60_000;

const MESSAGE_BYTES = 2 * RECORD_BYTES;
const ORDERED_TOPICS: readonly Topic[] = ['reports', 'commands', 'claims', 'ledger'];
const INPUT_TOPICS: readonly Topic[] = ['reports', 'commands', 'requests'];

const LEDGER_SETTINGS = {
  'cleanup.policy': 'compact',
  // The segment being written is never compacted.
  'segment.bytes': 32 * MB,
  'segment.ms': 60 * MINUTE_MS,
  // A reader that follows the ledger must see every commit record, not only the latest.
  'min.compaction.lag.ms': 10 * MINUTE_MS,
  'delete.retention.ms': 24 * 60 * MINUTE_MS,
};

export const CHECKED_SETTINGS = ['cleanup.policy', 'max.message.bytes'];

/** How Berth creates a topic. What isn't named here follows the broker's defaults. */
export function layoutOf(
  topic: Topic,
  requestPartitions: number,
  brokerCount: number,
): Omit<ITopicConfig, 'topic'> {
  const replicationFactor = Math.min(3, brokerCount);
  const settings = {
    'max.message.bytes': MESSAGE_BYTES,
    'min.insync.replicas': replicationFactor === 3 ? 2 : 1,
    ...(topic === 'ledger' ? LEDGER_SETTINGS : { 'cleanup.policy': 'delete' }),
  };
  return {
    numPartitions: topic === 'requests' || topic === 'results' ? requestPartitions : 1,
    replicationFactor,
    configEntries: Object.entries(settings).map(([name, value]) => ({ name, value: String(value) })),
  };
}

/** Each fault completes a sentence that starts with the topic's name, and says how to mend it. */
export function partitionFaults(topic: Topic, count: number): string[] {
  if (count === 1 || !ORDERED_TOPICS.includes(topic)) return [];
  return [`has ${count} partitions, but its records must stay in order; make it again with 1 partition`];
}

export function settingFaults(topic: Topic, settings: ReadonlyMap<string, string>): string[] {
  const faults: string[] = [];
  const policy = settings.get('cleanup.policy');
  if (topic === 'ledger' && policy !== 'compact') {
    faults.push(
      `has cleanup.policy=${policy}, which would delete the cell's state; set cleanup.policy=compact`,
    );
  }
  const messageBytes = Number(settings.get('max.message.bytes'));
  if (messageBytes < (INPUT_TOPICS.includes(topic) ? MB : RECORD_BYTES + 64 * KB)) {
    faults.push(
      `has max.message.bytes=${messageBytes}, which is too small; set max.message.bytes=${MESSAGE_BYTES}`,
    );
  }
  return faults;
}
