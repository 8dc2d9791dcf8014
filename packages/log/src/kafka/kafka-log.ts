import { type Position, TOPICS, type Topic } from '@berth/contracts';
import type { Logger } from 'pino';
import type { Log, Membership, OutgoingRecord, Reader, Writer } from '../log.ts';
import { Appender } from './appender.ts';
import type { Channel } from './channel.ts';
import { Cluster } from './cluster.ts';
import type { Credentials } from './credentials.ts';
import { KafkaMembership } from './membership.ts';
import { listOffsets } from './offsets.ts';
import { type Provisioning, provisionTopics } from './provision.ts';
import { KafkaReader } from './reader.ts';
import { openWriter } from './writer.ts';

export interface KafkaLogOptions extends Credentials, Partial<Provisioning> {
  /** Each is `host:port`. */
  readonly brokers: readonly string[];
  readonly cell: string;
  readonly logger: Logger;
}

export class KafkaLog implements Log {
  readonly name: string;
  readonly #cluster: Cluster;
  readonly #provisioning: Provisioning;
  readonly #endsChannel: Channel;
  readonly #appender: Appender;
  readonly #memberships = new Set<Membership>();

  constructor(options: KafkaLogOptions) {
    const { brokers, cell, logger, tls, sasl, requestPartitions = 8, replicas, needs = TOPICS } = options;
    this.name = `Kafka at ${brokers.join(',')}`;
    this.#cluster = new Cluster(brokers, cell, logger, { tls, sasl });
    this.#provisioning = { requestPartitions, replicas, needs };
    this.#endsChannel = this.#cluster.channel();
    this.#appender = new Appender(this.#cluster);
  }

  connect(): Promise<void> {
    return provisionTopics(this.#cluster, this.#provisioning);
  }

  ends(topic: Topic): Promise<number[]> {
    const channel = this.#endsChannel;
    return this.#cluster.retry(channel, () => listOffsets(this.#cluster, channel, topic, 'end'));
  }

  append(records: readonly OutgoingRecord[]): Promise<Position[]> {
    return this.#appender.append(records);
  }

  reader(): Reader {
    return new KafkaReader(this.#cluster);
  }

  writer(): Promise<Writer> {
    return openWriter(this.#cluster);
  }

  join(group: string, topic: Topic): Membership {
    this.#endsChannel.closed.throwIfAborted();
    const membership: Membership = new KafkaMembership(this.#cluster, group, topic, () =>
      this.#memberships.delete(membership),
    );
    this.#memberships.add(membership);
    return membership;
  }

  async close(): Promise<void> {
    // First, so that no membership can be added while the others are leaving.
    this.#endsChannel.close();
    await Promise.all(Array.from(this.#memberships, (membership) => membership.leave()));
    this.#cluster.close();
  }
}
