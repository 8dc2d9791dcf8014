import {
  ARCHIVE_TOPICS,
  formatCount,
  INPUT_TOPICS,
  isArchiveTopic,
  LIMITS,
  PARTITIONED_TOPICS,
  RECORD_BYTES,
  type Topic,
} from '@berth/api';
import { retentionMsOf } from '../../log/retention.ts';

const KB = 1024;
const MB = 1024 * KB;
const MINUTE_MS = 60_000;

const MESSAGE_BYTES = 2 * RECORD_BYTES;
const ORDERED_TOPICS: readonly Topic[] = ['reports', 'commands', 'claims', 'ledger', 'snapshots', ...ARCHIVE_TOPICS];

/** Kafka never compacts the active segment. Confluent Cloud allows no smaller one than this. */
const SMALL_SEGMENTS = { 'segment.bytes': 50 * MB, 'segment.ms': 60 * MINUTE_MS };

const LEDGER_TUNING = {
  ...SMALL_SEGMENTS,
  // A reader that follows the ledger must see every commit record, not only the latest, or else load it again.
  'min.compaction.lag.ms': 10 * MINUTE_MS,
  'delete.retention.ms': 24 * 60 * MINUTE_MS,
};

/** Kafka deletes whole segments, so these outlast their retention by up to a day. */
const ARCHIVE_TUNING = { 'segment.ms': 24 * 60 * MINUTE_MS, 'retention.bytes': -1 };

/** Compaction replaces an old snapshot's records, and retention deletes those that a smaller snapshot didn't replace. */
const CLEANUP: Partial<Record<Topic, { readonly policy: string; readonly tuning: object }>> = {
  ledger: { policy: 'compact', tuning: LEDGER_TUNING },
  snapshots: { policy: 'compact,delete', tuning: SMALL_SEGMENTS },
};

/** What guarantees rest on, whatever a topic was created with, and what goes wrong without each. */
const SAFE_SETTINGS = [
  {
    name: 'message.timestamp.type',
    value: 'LogAppendTime',
    risk: "a sender's wrong clock can get its messages refused",
  },
  { name: 'unclean.leader.election.enable', value: 'false', risk: 'an election may lose what was answered' },
] as const;

export interface Setting {
  readonly name: string;
  readonly value: string;
}

/** A server leaves out the settings that it doesn't have. `inherited` ones follow the broker's defaults. */
export type TopicSettings = ReadonlyMap<string, { readonly value: string; readonly inherited: boolean }>;

export const CHECKED_SETTINGS = [
  'cleanup.policy',
  'max.message.bytes',
  'min.insync.replicas',
  'retention.ms',
  ...SAFE_SETTINGS.map(({ name }) => name),
];

const SAFE_REPLICAS = 3;

export function defaultReplicas(brokerCount: number): number {
  return Math.min(SAFE_REPLICAS, brokerCount);
}

/** A majority of the replicas, except that two replicas are useful only if one of them may be down. */
function minInSyncReplicas(replicas: number): number {
  return replicas < SAFE_REPLICAS ? 1 : Math.floor(replicas / 2) + 1;
}

export function partitionCountOf(topic: Topic, requestPartitions: number): number {
  return PARTITIONED_TOPICS.includes(topic) ? requestPartitions : 1;
}

/** What Berth creates a topic with. It can do without the `preferred` ones, which a managed Kafka may refuse. */
export function settingsForNewTopic(
  topic: Topic,
  replicas: number,
  historyDays?: number,
): Record<'required' | 'preferred', Setting[]> {
  const listOf = (settings: object): Setting[] =>
    Object.entries(settings).map(([name, value]) => ({ name, value: String(value) }));
  const archive = isArchiveTopic(topic) ? { ...ARCHIVE_TUNING, 'retention.ms': retentionMsOf(topic, historyDays) } : {};
  const { policy = 'delete', tuning = archive } = CLEANUP[topic] ?? {};
  return {
    required: listOf({ 'cleanup.policy': policy, 'max.message.bytes': MESSAGE_BYTES }),
    preferred: [...SAFE_SETTINGS, ...listOf({ 'min.insync.replicas': minInSyncReplicas(replicas), ...tuning })],
  };
}

export interface NeededChange extends Setting {
  /** What goes wrong without it. */
  readonly risk: string;
}

/** A retention that is set on the topic is intended, unless `historyDays` says otherwise. */
export function retentionChanges(topic: Topic, settings: TopicSettings, historyDays?: number): NeededChange[] {
  const name = 'retention.ms';
  const current = settings.get(name);
  if (!isArchiveTopic(topic) || !current) return [];
  const value = String(retentionMsOf(topic, historyDays));
  const isIntended = !current.inherited && (topic === 'usage' || historyDays === undefined);
  return isIntended || current.value === value ? [] : [{ name, value, risk: `the ${topic} is kept for another time` }];
}

/** The changes that would make an existing topic safe. A min.insync.replicas set on the topic is intended. */
export function neededChanges(replicas: number, settings: TopicSettings): NeededChange[] {
  const unsafe = SAFE_SETTINGS.filter(({ name, value }) => (settings.get(name)?.value ?? value) !== value);
  const [name, majority] = ['min.insync.replicas', minInSyncReplicas(replicas)];
  const inSync = settings.get(name);
  if (!inSync?.inherited || Number(inSync.value) >= majority) return unsafe;
  return [...unsafe, { name, value: String(majority), risk: 'losing a broker may lose what was answered' }];
}

/** Warns if a topic is less durable than Berth would make it. It is no error, as an operator may intend it. */
export function replicationWarning(replicas: number, wanted: number, settings: TopicSettings): string | undefined {
  const consequence = 'so losing a broker may lose what was answered';
  if (replicas < wanted) return `has ${formatCount(replicas, 'replica')}, ${consequence}; give it ${wanted}`;
  // Redpanda has no such setting, because it always writes to a majority.
  const inSync = settings.get('min.insync.replicas');
  if (!inSync || inSync.inherited || Number(inSync.value) >= minInSyncReplicas(wanted)) return undefined;
  return `has min.insync.replicas=${inSync.value}, ${consequence}; give it ${minInSyncReplicas(wanted)}`;
}

/** Each problem completes a sentence that starts with the topic's name, and says how to fix it. */
export function topicProblems(topic: Topic, partitions: number, settings: TopicSettings | undefined): string[] {
  const problems: string[] = [];
  if (partitions !== 1 && ORDERED_TOPICS.includes(topic)) {
    problems.push(`has ${partitions} partitions, but its records must stay in order; make it again with 1 partition`);
  }
  if (!settings) return problems;
  const policy = settings.get('cleanup.policy')?.value;
  if (topic === 'ledger' && policy !== 'compact') {
    problems.push(`has cleanup.policy=${policy}, which would delete the cell's state; set cleanup.policy=compact`);
  }
  if (!CLEANUP[topic] && policy?.includes('compact')) {
    problems.push(
      `has cleanup.policy=${policy}, which would drop records unread and refuse those without a key; set cleanup.policy=delete`,
    );
  }
  const messageBytes = Number(settings.get('max.message.bytes')?.value);
  if (messageBytes < (INPUT_TOPICS.some((input) => input === topic) ? LIMITS.messageBytes : RECORD_BYTES + 64 * KB)) {
    problems.push(`has max.message.bytes=${messageBytes}, which is too small; set max.message.bytes=${MESSAGE_BYTES}`);
  }
  return problems;
}
