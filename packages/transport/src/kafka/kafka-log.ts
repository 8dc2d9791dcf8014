import type { Position, Topic } from '@berth/api';
import type { Logger } from 'pino';
import type { ConsumerMembership, Log, LogReader, LogWriter, OutgoingRecord } from '../log/log.ts';
import { type Provisioning, provisionTopics } from './admin/provision.ts';
import { Cluster } from './cluster/cluster.ts';
import type { Credentials } from './cluster/connection.ts';
import type { ConnectionPool } from './cluster/connection-pool.ts';
import { KafkaReader } from './consumer/reader.ts';
import { KafkaMembership } from './group/membership.ts';
import { Appender } from './producer/appender.ts';
import { openWriter } from './producer/writer.ts';
import { ERROR, hasCode } from './protocol/errors.ts';

export interface KafkaLogOptions extends Credentials, Provisioning {
  /** Each is `host:port`. */
  readonly brokers: readonly string[];
  readonly cell: string;
  readonly logger: Logger;
}

/** A cell's topics on Kafka. protocol/kafkajs-internals.d.ts says which parts of kafkajs it uses, and why. */
export class KafkaLog implements Log {
  readonly name: string;
  readonly #cluster: Cluster;
  readonly #provisioning: Provisioning;
  readonly #offsetsPool: ConnectionPool;
  readonly #groupsPool: ConnectionPool;
  readonly #appender: Appender;
  readonly #memberships = new Set<ConsumerMembership>();

  constructor({ brokers, cell, logger, tls, sasl, ...provisioning }: KafkaLogOptions) {
    this.name = `Kafka at ${brokers.join(',')}`;
    this.#cluster = new Cluster(brokers, cell, logger, { tls, sasl });
    this.#provisioning = provisioning;
    this.#offsetsPool = this.#cluster.newPool();
    this.#groupsPool = this.#cluster.newPool();
    this.#appender = new Appender(this.#cluster);
  }

  connect(): Promise<void> {
    return provisionTopics(this.#cluster, this.#provisioning);
  }

  endOffsets(topic: Topic): Promise<number[]> {
    const pool = this.#offsetsPool;
    return this.#cluster.retry(pool, () => this.#cluster.listOffsets(pool, topic, 'end'));
  }

  append(records: readonly OutgoingRecord[]): Promise<Position[]> {
    return this.#appender.append(records);
  }

  reader(): LogReader {
    return new KafkaReader(this.#cluster);
  }

  writer(): Promise<LogWriter> {
    return openWriter(this.#cluster);
  }

  joinGroup(group: string, topic: Topic): ConsumerMembership {
    this.#offsetsPool.closed.throwIfAborted();
    const onLeave = (): void => void this.#memberships.delete(membership);
    const membership = new KafkaMembership(this.#cluster, group, topic, onLeave);
    this.#memberships.add(membership);
    return membership;
  }

  async groupSize(group: string): Promise<number | undefined> {
    const [cluster, pool, groupId] = [this.#cluster, this.#groupsPool, this.#cluster.groupId(group)];
    try {
      const { groups } = await cluster.retry(pool, async () =>
        pool.send(await cluster.coordinator('group', groupId), 'DescribeGroups', { groupIds: [groupId] }),
      );
      return groups[0]?.members.length ?? 0;
    } catch (error) {
      if (hasCode(error, ERROR.groupAuthorizationFailed)) return undefined;
      throw error;
    }
  }

  async close(): Promise<void> {
    // Closed first, so that `joinGroup` refuses new members while the others are leaving.
    this.#offsetsPool.close();
    await Promise.all(Array.from(this.#memberships, (membership) => membership.leave()));
    this.#cluster.close();
  }
}
