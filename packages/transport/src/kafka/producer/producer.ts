import type { Position, Topic } from '@berth/api';
import { groupBy } from '@berth/base';
import type { Cluster } from '../cluster/cluster.ts';
import { RESPONSE_TIMEOUT_MS } from '../cluster/connection.ts';
import type { ConnectionPool } from '../cluster/connection-pool.ts';
import type { ProducerIdentity } from '../protocol/apis.ts';
import { ERROR, hasCode } from '../protocol/errors.ts';
import { type PartitionedRecord, splitIntoSends } from './batching.ts';

const ALL_REPLICAS = -1;
const SEQUENCE_LIMIT = 2 ** 31;
const LOST_RECORDS = 'Kafka has lost records that it had acknowledged, as after an unclean leader election';
const WRONG_CLOCK =
  "Kafka refuses this machine's time; set its clock, or give the cell's topics message.timestamp.type=LogAppendTime";

/** The records that one send has for one partition. */
interface PartitionBatch {
  readonly topic: Topic;
  readonly partition: number;
  readonly firstSequence: number;
  readonly messages: PartitionedRecord[];
  baseOffset?: number;
}

/**
 * Kafka's idempotent producer, for one call at a time. A batch gets its sequence number once and is retried unchanged,
 * so a broker that already has it responds with the original offset. After `write` rejects, the sequence numbers are
 * unknown: create a new producer.
 */
export class IdempotentProducer {
  readonly #cluster: Cluster;
  readonly #pool: ConnectionPool;
  readonly #identity: ProducerIdentity;
  readonly #sequences = new Map<string, number>();

  constructor(cluster: Cluster, pool: ConnectionPool, identity: ProducerIdentity) {
    this.#cluster = cluster;
    this.#pool = pool;
    this.#identity = identity;
  }

  async write(records: readonly PartitionedRecord[]): Promise<Position[]> {
    const positions: Position[] = [];
    for (const send of splitIntoSends(records)) positions.push(...(await this.#send(send)));
    return positions;
  }

  async #send(records: readonly PartitionedRecord[]): Promise<Position[]> {
    const batches = new Map<string, PartitionBatch>();
    const slots = records.map((record) => this.#addToBatch(record, batches));
    await this.#cluster.retry(this.#pool, () => this.#deliver([...batches.values()]));
    return slots.map(({ batch: { topic, partition, baseOffset }, index }) => ({
      topic,
      partition,
      offset: (baseOffset as number) + index,
    }));
  }

  #addToBatch(
    record: PartitionedRecord,
    batches: Map<string, PartitionBatch>,
  ): { batch: PartitionBatch; index: number } {
    const { topic, partition } = record;
    const key = `${topic}:${partition}`;
    const sequence = this.#sequences.get(key) ?? 0;
    this.#sequences.set(key, (sequence + 1) % SEQUENCE_LIMIT);
    const batch = batches.get(key) ?? { topic, partition, firstSequence: sequence, messages: [] };
    batches.set(key, batch);
    return { batch, index: batch.messages.push(record) - 1 };
  }

  async #deliver(batches: readonly PartitionBatch[]): Promise<void> {
    const byLeader = await this.#cluster.groupByLeader(batches.filter(({ baseOffset }) => baseOffset === undefined));
    const outcomes = await Promise.allSettled(Array.from(byLeader, ([leader, led]) => this.#produce(leader, led)));
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  async #produce(leader: string, batches: readonly PartitionBatch[]): Promise<void> {
    const topicData = [...groupBy(batches, ({ topic }) => topic)].map(([topic, partitions]) => ({
      topic: this.#cluster.topicName(topic),
      partitions,
    }));
    const request = { ...this.#identity, acks: ALL_REPLICAS, timeout: RESPONSE_TIMEOUT_MS, topicData };
    // The broker reads nothing from a throttled connection, and would abort an open transaction that waited for it. So
    // the rest goes on a new connection. It still counts against the quota, and the next transaction waits for it all.
    if (this.#identity.transactionalId && this.#pool.throttledMs(leader) > 0) this.#pool.disconnect(leader);
    const { topics } = await this.#pool.send(leader, 'Produce', request).catch((error: Error) => {
      if (hasCode(error, ERROR.invalidTimestamp)) error.message = WRONG_CLOCK;
      if (hasCode(error, ERROR.outOfOrderSequenceNumber)) error.message = LOST_RECORDS;
      throw error;
    });
    for (const batch of batches) {
      const responses = topics.find(({ topicName }) => topicName === this.#cluster.topicName(batch.topic))?.partitions;
      batch.baseOffset = Number(responses?.find(({ partition }) => partition === batch.partition)?.baseOffset);
    }
  }
}
