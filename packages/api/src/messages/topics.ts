/** The topics whose records are JSON, which can be watched. */
export const JSON_TOPICS = ['reports', 'commands', 'requests', 'claims', 'results', 'ledger', 'dead-letters'] as const;
export type JsonTopic = (typeof JSON_TOPICS)[number];

/** The topics that record the past. A cell that may not use them works on without them. */
export const ARCHIVE_TOPICS = ['history', 'usage'] as const;
export type ArchiveTopic = (typeof ARCHIVE_TOPICS)[number];

export const TOPICS = [...JSON_TOPICS, 'snapshots', ...ARCHIVE_TOPICS] as const;
export type Topic = (typeof TOPICS)[number];

/** The topics that agents, operators and callers write to. */
export const INPUT_TOPICS = ['reports', 'commands', 'requests'] as const satisfies readonly Topic[];
export type InputTopic = (typeof INPUT_TOPICS)[number];

/** The topics that are created with several partitions. */
export const PARTITIONED_TOPICS: readonly Topic[] = ['requests', 'results'];

export interface Position {
  readonly topic: Topic;
  readonly partition: number;
  readonly offset: number;
  /** For a boot in a batch: its index in the list. */
  readonly index?: number;
}

export function isArchiveTopic(topic: Topic): topic is ArchiveTopic {
  return (ARCHIVE_TOPICS as readonly Topic[]).includes(topic);
}

export function topicName(cell: string, topic: Topic): string {
  return `${cell}.${topic}`;
}

/** How a position is written in results and dead letters. It is also the id of a message that has none. */
export function formatPosition({ topic, partition, offset, index }: Position): string {
  return `${topic}:${partition}:${offset}${index === undefined ? '' : `:${index}`}`;
}

/** Splits a formatted position into the record's position and, for a boot in a batch, its index. */
export function splitPosition(position: string): { record: string; index: number | undefined } {
  const [, record = position, index] = /^(requests:\d+:\d+):(\d+)$/.exec(position) ?? [];
  return { record, index: index === undefined ? undefined : Number(index) };
}
