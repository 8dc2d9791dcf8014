import type { Position } from '@berth/api';
import { groupBy } from '@berth/base';
import type { LogWriter, OutgoingRecord } from '../../log/log.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { ConnectionPool } from '../cluster/connection-pool.ts';
import type { Api, ProducerIdentity, Request, Response } from '../protocol/apis.ts';
import { assignPartitions, type PartitionedRecord } from './batching.ts';
import { IdempotentProducer } from './producer.ts';

const TRANSACTION_TIMEOUT_MS = 10_000;

/** InitProducerId bumps the epoch, which fences every earlier writer and aborts any transaction left open. */
export async function openWriter(cluster: Cluster): Promise<LogWriter> {
  const pool = cluster.newPool();
  const transactionalId = transactionalIdOf(cluster);
  try {
    const request = { transactionalId, transactionTimeout: TRANSACTION_TIMEOUT_MS };
    const { producerId, producerEpoch } = await sendToCoordinator(cluster, pool, 'InitProducerId', request);
    return new KafkaWriter(cluster, pool, { transactionalId, producerId, producerEpoch });
  } catch (error) {
    pool.close();
    throw error;
  }
}

class KafkaWriter implements LogWriter {
  readonly #cluster: Cluster;
  readonly #pool: ConnectionPool;
  readonly #identity: ProducerIdentity;
  readonly #producer: IdempotentProducer;
  #lastCommit: Promise<unknown> = Promise.resolve();

  constructor(cluster: Cluster, pool: ConnectionPool, identity: ProducerIdentity) {
    this.#cluster = cluster;
    this.#pool = pool;
    this.#identity = identity;
    this.#producer = new IdempotentProducer(cluster, pool, identity);
  }

  /** Each commit waits for the previous one. A failure closes the writer. */
  commit(records: readonly OutgoingRecord[]): Promise<Position> {
    const commit = this.#lastCommit.then(() => this.#transact(records));
    this.#lastCommit = commit.catch(() => this.close());
    return commit;
  }

  async close(): Promise<void> {
    this.#pool.close();
  }

  async #transact(records: readonly OutgoingRecord[]): Promise<Position> {
    if (records.length === 0) throw new Error('a commit needs at least one record');
    const partitioned = await this.#cluster.retry(this.#pool, () => assignPartitions(this.#cluster, records));
    const topics = this.#partitionsOf(partitioned);
    await sendToCoordinator(this.#cluster, this.#pool, 'AddPartitionsToTxn', { ...this.#identity, topics });
    const positions = await this.#producer.write(partitioned);
    const commit = { ...this.#identity, transactionResult: true };
    await sendToCoordinator(this.#cluster, this.#pool, 'EndTxn', commit);
    return positions.at(-1) as Position;
  }

  #partitionsOf(records: readonly PartitionedRecord[]): Request<'AddPartitionsToTxn'>['topics'] {
    return [...groupBy(records, ({ topic }) => topic)].map(([topic, ofTopic]) => ({
      topic: this.#cluster.topicName(topic),
      partitions: [...new Set(ofTopic.map(({ partition }) => partition))],
    }));
  }
}

function sendToCoordinator<Name extends Api>(
  cluster: Cluster,
  pool: ConnectionPool,
  api: Name,
  request: Request<Name>,
): Promise<Response<Name>> {
  return cluster.retry(pool, async () =>
    pool.send(await cluster.coordinator('transaction', transactionalIdOf(cluster)), api, request),
  );
}

function transactionalIdOf({ cell }: Cluster): string {
  return `${cell}.placement-state`;
}
