export const TOPICS = [
  'reports',
  'commands',
  'requests',
  'claims',
  'results',
  'ledger',
  'dead-letters',
] as const;
export type Topic = (typeof TOPICS)[number];

/** The topics that agents, operators and callers write to. */
export type InputTopic = Extract<Topic, 'reports' | 'commands' | 'requests'>;

export interface Position {
  readonly topic: Topic;
  readonly partition: number;
  readonly offset: number;
}

export function topicName(cell: string, topic: Topic): string {
  return `${cell}.${topic}`;
}

/** How a position is written in results and dead letters. It is also the id of a message that has none. */
export function formatPosition({ topic, partition, offset }: Position): string {
  return `${topic}:${partition}:${offset}`;
}
