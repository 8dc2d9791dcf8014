import { PARTITIONED_TOPICS, type Position, type Topic, topicName } from '@berth/api';
import { FatalError, getOrInsert } from '@berth/base';
import { LRUCache } from 'lru-cache';
import pRetry from 'p-retry';
import type { Logger } from 'pino';
import { type Api, addressOf, ISOLATION, type Request, type Response } from '../protocol/apis.ts';
import { ERROR, hasCode, throwIfFailed } from '../protocol/errors.ts';
import { type Credentials, HandshakeRefused } from './connection.ts';
import { ConnectionPool } from './connection-pool.ts';

/** The cache's lifetime is also how long a producer or a group can take to notice added partitions. */
const METADATA_TTL_MS = 1000;
const CACHE_SIZE = 64;
const COORDINATOR_TYPES = { group: 0, transaction: 1 } as const;
const TIMESTAMPS = { start: -2, end: -1 } as const;
/**
 * The first delay is short because a transaction that closely follows another is refused for a millisecond or two,
 * while the broker writes the earlier one's commit markers.
 */
const RETRY = { retries: 100, minTimeout: 1, factor: 1.5, maxTimeout: 250, maxRetryTime: 4000 };

interface Leader {
  /** Undefined while the partition has no leader. */
  readonly address: string | undefined;
  /** Rises at every election. It is -1 on a server that has no epochs. */
  readonly epoch: number;
}

/** By partition. */
export type Leaders = readonly Leader[];

/** Cluster metadata for one cell: which broker leads each partition and which coordinates each group or transaction. */
export class Cluster {
  readonly cell: string;
  readonly logger: Logger;
  readonly credentials: Credentials;
  /**
   * The position after this process's last commit, and the leader's epoch then. A reader that continues from there
   * must notice if that commit is lost, although it never fetched it.
   */
  lastCommit: { readonly next: Position; readonly leaderEpoch: number } | undefined;
  readonly #seeds: readonly string[];
  readonly #pool: ConnectionPool;
  readonly #leaders = new LRUCache<Topic, Promise<Leaders>>({ max: CACHE_SIZE, ttl: METADATA_TTL_MS });
  readonly #coordinators = new LRUCache<string, Promise<string>>({ max: CACHE_SIZE });
  #brokers: readonly string[] = [];
  /** The broker that last responded in `sendToAny`. */
  #preferredBroker: string | undefined;

  constructor(seeds: readonly string[], cell: string, logger: Logger, credentials: Credentials = {}) {
    this.#seeds = seeds;
    this.cell = cell;
    this.logger = logger;
    this.credentials = credentials;
    this.#pool = new ConnectionPool(logger, credentials);
  }

  topicName(topic: Topic): string {
    return topicName(this.cell, topic);
  }

  groupId(group: string): string {
    return `${this.cell}.${group}`;
  }

  /** Opens a connection pool, which closes with the cluster at the latest. */
  newPool(): ConnectionPool {
    return new ConnectionPool(this.logger, this.credentials, this.#pool.closed);
  }

  /** Retries for a few seconds. A failure clears the cached metadata, because a leader or coordinator may have moved. */
  retry<T>(pool: ConnectionPool, attempt: () => Promise<T>): Promise<T> {
    return pRetry(attempt, {
      ...RETRY,
      signal: pool.closed,
      shouldRetry: ({ error }) => isRetriable(error),
      onFailedAttempt: ({ error }) => {
        if (!hasCode(error, ERROR.concurrentTransactions)) this.clearMetadata();
      },
    });
  }

  clearMetadata(): void {
    this.#leaders.clear();
    this.#coordinators.clear();
  }

  leaders(topic: Topic): Promise<Leaders> {
    return cachedLookUp(this.#leaders, topic, () => this.#findLeaders(topic));
  }

  /** Groups items by the broker that leads their partition. */
  async groupByLeader<Item extends { topic: Topic; partition: number }>(
    items: readonly Item[],
  ): Promise<Map<string, Item[]>> {
    const groups = new Map<string, Item[]>();
    for (const item of items) {
      const leader = (await this.leaders(item.topic))[item.partition]?.address;
      if (leader === undefined) throw new Error(`${this.topicName(item.topic)}:${item.partition} has no leader`);
      getOrInsert(groups, leader, () => []).push(item);
    }
    return groups;
  }

  /**
   * The start or end offset of each partition. The end is the high watermark, so it counts open transactions. Cached
   * metadata would miss a partition that was just added, so one request also asks for the partition after the last.
   */
  async listOffsets(pool: ConnectionPool, topic: Topic, edge: keyof typeof TIMESTAMPS): Promise<number[]> {
    const all = (await this.leaders(topic)).map((_, partition) => ({ topic, partition, timestamp: TIMESTAMPS[edge] }));
    const probes = PARTITIONED_TOPICS.includes(topic) ? [{ partition: all.length, timestamp: TIMESTAMPS[edge] }] : [];
    const requests = Array.from(await this.groupByLeader(all), ([leader, led], index) => {
      const topics = [{ topic: this.topicName(topic), partitions: index === 0 ? [...led, ...probes] : led }];
      return pool.send(leader, 'ListOffsets', { isolationLevel: ISOLATION.uncommitted, topics });
    });
    const listed = (await Promise.all(requests)).flatMap(({ responses }) => responses[0]?.partitions ?? []);
    listed.sort((one, other) => one.partition - other.partition);
    if (listed.splice(all.length).some(({ errorCode }) => errorCode !== ERROR.unknownTopicOrPartition)) {
      this.#leaders.delete(topic);
      if ((await this.leaders(topic)).length > all.length) return this.listOffsets(pool, topic, edge);
    }
    for (const { errorCode } of listed) throwIfFailed(errorCode);
    return listed.map(({ offset }) => Number(offset));
  }

  coordinator(type: keyof typeof COORDINATOR_TYPES, id: string): Promise<string> {
    return cachedLookUp(this.#coordinators, `${type} ${id}`, async () => {
      const request = { groupId: id, coordinatorType: COORDINATOR_TYPES[type] };
      return addressOf((await this.sendToAny('GroupCoordinator', request)).coordinator);
    });
  }

  async fetchMetadata(topics: readonly Topic[]): Promise<Response<'Metadata'>> {
    const names = topics.map((topic) => this.topicName(topic));
    const metadata = await this.sendToAny('Metadata', { topics: names });
    this.#brokers = metadata.brokers.map(addressOf);
    return metadata;
  }

  /** For a request that any broker can answer. It may be sent to all of them, so it must be safe to repeat. */
  async sendToAny<Name extends Api>(api: Name, request: Request<Name>): Promise<Response<Name>> {
    const addresses = this.#preferredBroker
      ? [this.#preferredBroker]
      : [...new Set([...this.#seeds, ...this.#brokers])];
    const asked = addresses.map(async (address) => ({
      address,
      response: await this.#pool.send(address, api, request),
    }));
    try {
      const { address, response } = await Promise.any(asked);
      this.#preferredBroker = address;
      return response;
    } catch (failures) {
      this.#preferredBroker = undefined;
      const { errors } = failures as AggregateError;
      // A refused handshake says more about the cause than an unreachable broker does.
      throw errors.find((error) => error instanceof HandshakeRefused) ?? errors[0] ?? failures;
    }
  }

  close(): void {
    this.#pool.close();
  }

  async #findLeaders(topic: Topic): Promise<Leaders> {
    const { brokers, topicMetadata } = await this.fetchMetadata([topic]);
    const [found] = topicMetadata;
    if (!found || found.topicErrorCode === ERROR.unknownTopicOrPartition)
      throw new Error(`there is no topic ${this.topicName(topic)}`);
    throwIfFailed(found.topicErrorCode);
    const addresses = new Map(brokers.map((broker) => [broker.nodeId, addressOf(broker)]));
    const partitions = found.partitions.toSorted((one, other) => one.partitionId - other.partitionId);
    return partitions.map(({ leader, leaderEpoch }) => ({ address: addresses.get(leader), epoch: leaderEpoch }));
  }
}

export function isRetriable(error: unknown): boolean {
  if (!(error instanceof Error) || error instanceof FatalError) return false;
  return !('retriable' in error) || error.retriable !== false;
}

/** Concurrent callers share one look-up. A failed look-up is not cached. */
function cachedLookUp<Key extends string, Value>(
  cache: LRUCache<Key, Promise<Value>>,
  key: Key,
  lookUp: () => Promise<Value>,
): Promise<Value> {
  const known = cache.get(key);
  if (known) return known;
  const found = lookUp();
  cache.set(key, found);
  found.catch(() => cache.delete(key));
  return found;
}
