import type { Position, Topic } from '@berth/contracts';
import type { Channel } from './channel.ts';
import type { Cluster } from './cluster.ts';
import { ANSWER_TIMEOUT_MS } from './connection.ts';
import type { RoutedRecord } from './partitioner.ts';
import type { ProducerIdentity } from './protocol.ts';
import { splitIntoSends } from './sends.ts';

const ALL_REPLICAS = -1;
const SEQUENCE_LIMIT = 2 ** 31;

/** One send's records for one partition. */
interface Batch {
  readonly topic: Topic;
  readonly partition: number;
  readonly firstSequence: number;
  readonly messages: RoutedRecord[];
  baseOffset?: number;
}

/**
 * Writes under one producer id, one call at a time. A batch is numbered once and retried unchanged, so a broker
 * that already has it answers with its first offset. After a rejection the numbering is unsure: make a new one.
 */
export class Producer {
  readonly #cluster: Cluster;
  readonly #channel: Channel;
  readonly #identity: ProducerIdentity;
  readonly #sequences = new Map<string, number>();

  constructor(cluster: Cluster, channel: Channel, identity: ProducerIdentity) {
    this.#cluster = cluster;
    this.#channel = channel;
    this.#identity = identity;
  }

  async write(records: readonly RoutedRecord[]): Promise<Position[]> {
    const positions: Position[] = [];
    for (const send of splitIntoSends(records)) positions.push(...(await this.#send(send)));
    return positions;
  }

  async #send(records: readonly RoutedRecord[]): Promise<Position[]> {
    const batches = new Map<string, Batch>();
    const places = records.map((record) => this.#number(record, batches));
    await this.#cluster.retry(this.#channel, () => this.#deliver([...batches.values()]));
    return places.map(({ batch: { topic, partition, baseOffset }, index }) => ({
      topic,
      partition,
      offset: (baseOffset as number) + index,
    }));
  }

  #number(record: RoutedRecord, batches: Map<string, Batch>): { batch: Batch; index: number } {
    const { topic, partition } = record;
    const key = `${topic}:${partition}`;
    const sequence = this.#sequences.get(key) ?? 0;
    this.#sequences.set(key, (sequence + 1) % SEQUENCE_LIMIT);
    const batch = batches.get(key) ?? { topic, partition, firstSequence: sequence, messages: [] };
    batches.set(key, batch);
    return { batch, index: batch.messages.push(record) - 1 };
  }

  async #deliver(batches: readonly Batch[]): Promise<void> {
    const byLeader = await this.#cluster.byLeader(
      batches.filter(({ baseOffset }) => baseOffset === undefined),
    );
    const outcomes = await Promise.allSettled(
      Array.from(byLeader, ([leader, led]) => this.#produce(leader, led)),
    );
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  async #produce(leader: string, batches: readonly Batch[]): Promise<void> {
    const topicData = [...new Set(batches.map(({ topic }) => topic))].map((topic) => ({
      topic: this.#cluster.name(topic),
      partitions: batches.filter((batch) => batch.topic === topic),
    }));
    const request = { ...this.#identity, acks: ALL_REPLICAS, timeout: ANSWER_TIMEOUT_MS, topicData };
    const { topics } = await this.#channel.send(leader, 'Produce', request);
    for (const batch of batches) {
      const answers = topics.find(
        ({ topicName }) => topicName === this.#cluster.name(batch.topic),
      )?.partitions;
      batch.baseOffset = Number(answers?.find(({ partition }) => partition === batch.partition)?.baseOffset);
    }
  }
}
