import { type Topic, topicName } from '@berth/contracts';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { Channel } from './channel.ts';
import { type Credentials, HandshakeRefused } from './credentials.ts';
import {
  type Api,
  addressOf,
  ERROR,
  hasCode,
  type Request,
  type Response,
  throwIfFailed,
} from './protocol.ts';

/** Also how soon added partitions are noticed. */
const ROUTE_TTL_MS = 3000;
const MOST_ROUTES = 64;
const COORDINATOR_TYPES = { group: 0, transaction: 1 } as const;

/** The address of each partition's leader, where it has one. */
export type Leaders = ReadonlyArray<string | undefined>;

/**
 * Knows which broker serves what, for one cell. kafkajs's own cluster and clients are not used: their retries
 * can't be stopped, they wait for absent brokers when closing, and their producer's retries aren't idempotent.
 */
export class Cluster {
  readonly cell: string;
  readonly logger: Logger;
  readonly #seeds: readonly string[];
  readonly #credentials: Credentials;
  readonly #channel: Channel;
  readonly #leaders = new LRUCache<Topic, Promise<Leaders>>({ max: MOST_ROUTES, ttl: ROUTE_TTL_MS });
  readonly #coordinators = new LRUCache<string, Promise<string>>({ max: MOST_ROUTES });
  #brokers: readonly string[] = [];
  /** The broker that last answered a question. */
  #contact: string | undefined;

  constructor(seeds: readonly string[], cell: string, logger: Logger, credentials: Credentials = {}) {
    this.#seeds = seeds;
    this.cell = cell;
    this.logger = logger;
    this.#credentials = credentials;
    this.#channel = new Channel(logger, credentials);
  }

  name(topic: Topic): string {
    return topicName(this.cell, topic);
  }

  /** A new channel, which closes with the cluster at the latest. */
  channel(): Channel {
    return new Channel(this.logger, this.#credentials, this.#channel.closed);
  }

  /** Retries on a channel. Nearly any failure may mean that a leader or a coordinator has moved. */
  retry<T>(channel: Channel, attempt: () => Promise<T>): Promise<T> {
    return channel.retry(attempt, (error) => {
      if (!hasCode(error, ERROR.concurrentTransactions)) this.forgetRoutes();
    });
  }

  forgetRoutes(): void {
    this.#leaders.clear();
    this.#coordinators.clear();
  }

  leaders(topic: Topic): Promise<Leaders> {
    return remember(this.#leaders, topic, () => this.#findLeaders(topic));
  }

  /** Groups items by the broker that leads their partition. */
  async byLeader<Item extends { topic: Topic; partition: number }>(
    items: readonly Item[],
  ): Promise<Map<string, Item[]>> {
    const groups = new Map<string, Item[]>();
    for (const item of items) {
      const leader = (await this.leaders(item.topic))[item.partition];
      if (leader === undefined) throw new Error(`${this.name(item.topic)}:${item.partition} has no leader`);
      const group = groups.get(leader) ?? [];
      group.push(item);
      groups.set(leader, group);
    }
    return groups;
  }

  coordinator(type: keyof typeof COORDINATOR_TYPES, id: string): Promise<string> {
    return remember(this.#coordinators, `${type} ${id}`, async () => {
      const request = { groupId: id, coordinatorType: COORDINATOR_TYPES[type] };
      return addressOf((await this.ask('GroupCoordinator', request)).coordinator);
    });
  }

  async describe(topics: readonly Topic[]): Promise<Response<'Metadata'>> {
    const names = topics.map((topic) => this.name(topic));
    const metadata = await this.ask('Metadata', { topics: names, allowAutoTopicCreation: false });
    this.#brokers = metadata.brokers.map(addressOf);
    return metadata;
  }

  /** Sends a request that any broker can answer. With no contact it asks them all, so it must be harmless. */
  async ask<Name extends Api>(api: Name, request: Request<Name>): Promise<Response<Name>> {
    const addresses = this.#contact ? [this.#contact] : [...new Set([...this.#seeds, ...this.#brokers])];
    const asked = addresses.map(async (address) => ({
      address,
      response: await this.#channel.send(address, api, request),
    }));
    try {
      const { address, response } = await Promise.any(asked);
      this.#contact = address;
      return response;
    } catch (failures) {
      this.#contact = undefined;
      const { errors } = failures as AggregateError;
      // A broker that refuses has more to tell than one that is away.
      throw errors.find((error) => error instanceof HandshakeRefused) ?? errors[0] ?? failures;
    }
  }

  close(): void {
    this.#channel.close();
  }

  async #findLeaders(topic: Topic): Promise<Leaders> {
    const { brokers, topicMetadata } = await this.describe([topic]);
    const [found] = topicMetadata;
    if (!found || found.topicErrorCode === ERROR.unknownTopicOrPartition)
      throw new Error(`there is no topic ${this.name(topic)}`);
    throwIfFailed(found.topicErrorCode);
    const addresses = new Map(brokers.map((broker) => [broker.nodeId, addressOf(broker)]));
    const partitions = found.partitionMetadata.toSorted((one, other) => one.partitionId - other.partitionId);
    return partitions.map(({ leader }) => addresses.get(leader));
  }
}

/** Callers share a look-up that is in flight. One that fails is not kept. */
function remember<Key extends string, Value>(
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
