import type { Position, Topic } from '@berth/api';
import { getOrInsert, groupBy } from '@berth/base';
import type { Cluster } from '../cluster/cluster.ts';
import { RESPONSE_TIMEOUT_MS } from '../cluster/connection.ts';
import type { ConnectionPool } from '../cluster/connection-pool.ts';
import type { ProducerIdentity } from '../protocol/apis.ts';
import { type Compressor, compressorFor } from '../protocol/compression.ts';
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
  readonly compressor: Compressor;
  readonly sentAt: number;
  /** The offset of its first record, once the broker has it. */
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
    // A scheduler knows the requests that were sent together by their timestamp, whichever brokers they go to.
    const sentAt = Date.now();
    for (const send of splitIntoSends(records)) await this.#send(send, sentAt, positions);
    return positions;
  }

  /** Adds each record's position to the list. */
  async #send(records: readonly PartitionedRecord[], sentAt: number, positions: Position[]): Promise<void> {
    const byTopic = new Map<Topic, PartitionBatch[]>();
    const batchOf = ({ topic, partition }: PartitionedRecord): PartitionBatch =>
      (getOrInsert(byTopic, topic, () => [])[partition] ??= this.#newBatch(topic, partition, sentAt));
    const indexes = records.map((record) => batchOf(record).messages.push(record) - 1);
    // This also drops the holes of the partitions without records.
    const batches = [...byTopic.values()].flat();
    for (const { topic, partition, firstSequence, messages } of batches)
      this.#sequences.set(`${topic}:${partition}`, (firstSequence + messages.length) % SEQUENCE_LIMIT);
    await this.#cluster.retry(this.#pool, () => this.#deliver(batches));
    for (const [index, record] of records.entries()) {
      const { topic, partition, baseOffset } = batchOf(record);
      positions.push({ topic, partition, offset: (baseOffset as number) + (indexes[index] as number) });
    }
  }

  #newBatch(topic: Topic, partition: number, sentAt: number): PartitionBatch {
    const firstSequence = this.#sequences.get(`${topic}:${partition}`) ?? 0;
    return { topic, partition, firstSequence, messages: [], compressor: compressorFor(topic), sentAt };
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
