import type { Position } from '@berth/contracts';
import type { OutgoingRecord, Writer } from '../log.ts';
import type { Channel } from './channel.ts';
import type { Cluster } from './cluster.ts';
import { type RoutedRecord, route } from './partitioner.ts';
import { Producer } from './producer.ts';
import type { Api, ProducerIdentity, Request, Response } from './protocol.ts';

const TRANSACTION_TIMEOUT_MS = 10_000;

/** Taking the id's next epoch fences every earlier writer, and aborts a transaction that one left open. */
export async function openWriter(cluster: Cluster): Promise<Writer> {
  const channel = cluster.channel();
  const transactionalId = transactionalIdOf(cluster);
  try {
    const request = { transactionalId, transactionTimeout: TRANSACTION_TIMEOUT_MS };
    const { producerId, producerEpoch } = await tellCoordinator(cluster, channel, 'InitProducerId', request);
    return new KafkaWriter(cluster, channel, { transactionalId, producerId, producerEpoch });
  } catch (error) {
    channel.close();
    throw error;
  }
}

class KafkaWriter implements Writer {
  readonly #cluster: Cluster;
  readonly #channel: Channel;
  readonly #identity: ProducerIdentity;
  readonly #producer: Producer;
  #lastCommit: Promise<unknown> = Promise.resolve();

  constructor(cluster: Cluster, channel: Channel, identity: ProducerIdentity) {
    this.#cluster = cluster;
    this.#channel = channel;
    this.#identity = identity;
    this.#producer = new Producer(cluster, channel, identity);
  }

  /** Each commit waits for the one before. A failure closes the writer. */
  commit(records: readonly OutgoingRecord[]): Promise<Position> {
    const commit = this.#lastCommit.then(() => this.#transact(records));
    this.#lastCommit = commit.catch(() => this.close());
    return commit;
  }

  async close(): Promise<void> {
    this.#channel.close();
  }

  async #transact(records: readonly OutgoingRecord[]): Promise<Position> {
    if (records.length === 0) throw new Error('a commit needs at least one record');
    const routed = await this.#cluster.retry(this.#channel, () => route(this.#cluster, records));
    const topics = this.#partitionsOf(routed);
    await tellCoordinator(this.#cluster, this.#channel, 'AddPartitionsToTxn', { ...this.#identity, topics });
    const positions = await this.#producer.write(routed);
    await tellCoordinator(this.#cluster, this.#channel, 'EndTxn', {
      ...this.#identity,
      transactionResult: true,
    });
    return positions.at(-1) as Position;
  }

  #partitionsOf(records: readonly RoutedRecord[]): Request<'AddPartitionsToTxn'>['topics'] {
    return [...new Set(records.map(({ topic }) => topic))].map((topic) => ({
      topic: this.#cluster.name(topic),
      partitions: [
        ...new Set(records.filter((record) => record.topic === topic).map(({ partition }) => partition)),
      ],
    }));
  }
}

function tellCoordinator<Name extends Api>(
  cluster: Cluster,
  channel: Channel,
  api: Name,
  request: Request<Name>,
): Promise<Response<Name>> {
  return cluster.retry(channel, async () =>
    channel.send(await cluster.coordinator('transaction', transactionalIdOf(cluster)), api, request),
  );
}

function transactionalIdOf({ cell }: Cluster): string {
  return `${cell}.placement-state`;
}
