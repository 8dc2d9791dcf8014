import { crc32c } from '@node-rs/crc32';
import { pino } from 'pino';
import { expect, it } from 'vitest';
import { at, NEVER_ABORTED } from '../../testing/records.fixture.ts';
import { Cluster, type Leaders } from '../cluster/cluster.ts';
import { ConnectionPool } from '../cluster/connection-pool.ts';
import type { Api, Request, Response } from '../protocol/apis.ts';
import type { FetchResponse } from '../protocol/codecs.ts';
import { KafkaReader } from './reader.ts';

const logger = pino({ enabled: false });
const FOREVER_MS = 600_000;
const NOT_LEADER = 6;

interface HeldFetch {
  readonly broker: string;
  readonly request: Request<'Fetch'>;
  readonly resolve: (response: FetchResponse) => void;
}

/** Fake brokers that hold each fetch until the test answers it. */
class ScriptedBrokers extends ConnectionPool {
  readonly fetches: HeldFetch[] = [];

  override send<Name extends Api>(broker: string, _api: Name, request: Request<Name>): Promise<Response<Name>> {
    return new Promise((resolve) => this.fetches.push({ broker, request, resolve } as HeldFetch));
  }

  /** Answers the broker's oldest fetch with an empty batch that ends just before `next`. */
  async answer(broker: string, next: number, errorCode = 0): Promise<void> {
    await expect.poll(() => this.fetches.map((fetch) => fetch.broker)).toContain(broker);
    const index = this.fetches.findIndex((fetch) => fetch.broker === broker);
    const [{ request, resolve }] = this.fetches.splice(index, 1) as [HeldFetch];
    const fetched = { errorCode, lastStableOffset: next, abortedTransactions: [], batches: emptyBatch(next) };
    const topics = request.topics.map(
      ({ topic, partitions }) => [topic, new Map(partitions.map(({ partition }) => [partition, fetched]))] as const,
    );
    resolve({ errorCode: 0, topics: new Map(topics) });
  }
}

class ScriptedCluster extends Cluster {
  readonly brokers = new ScriptedBrokers(logger, {});
  currentLeaders = ['east', 'west'];

  constructor() {
    super([], 'cell', logger);
  }

  override newPool(): ConnectionPool {
    return this.brokers;
  }

  override async leaders(): Promise<Leaders> {
    return this.currentLeaders.map((address) => ({ address, epoch: 0 }));
  }
}

function emptyBatch(next: number): Buffer {
  const [headerBytes, lengthAt, crcAt, lastOffsetDeltaAt] = [61, 8, 17, 23];
  const batch = Buffer.alloc(headerBytes);
  batch.writeInt32BE(headerBytes - lengthAt - 4, lengthAt);
  batch.writeInt32BE(next - 1, lastOffsetDeltaAt);
  batch.writeUInt32BE(crc32c(batch.subarray(crcAt + 4)), crcAt);
  return batch;
}

function setUp() {
  const cluster = new ScriptedCluster();
  const reader = new KafkaReader(cluster);
  const poll = (...offsets: number[]) =>
    reader.poll(
      offsets.map((offset, partition) => at('requests', offset, partition)),
      FOREVER_MS,
      NEVER_ABORTED,
    );
  return { cluster, brokers: cluster.brokers, poll };
}

it('skips a batch that compaction has emptied', async () => {
  const { brokers, poll } = setUp();
  const polling = poll(3);
  await brokers.answer('east', 40);
  expect(await polling).toMatchObject([{ records: [], next: 40, caughtUp: true }]);
});

it("returns one broker's response without waiting for another's, which a later poll gets", async () => {
  const { brokers, poll } = setUp();
  const first = poll(0, 0);
  await brokers.answer('east', 5);
  expect(await first).toMatchObject([{ partition: 0, next: 5 }]);
  const second = poll(5, 0);
  await brokers.answer('east', 6);
  expect(await second).toMatchObject([{ partition: 0, next: 6 }]);
  expect(brokers.fetches).toHaveLength(1);
  await brokers.answer('west', 9);
  expect(await poll(6, 0)).toMatchObject([{ partition: 1, next: 9 }]);
});

it('ignores a response for a cursor that has moved since the fetch', async () => {
  const { brokers, poll } = setUp();
  const first = poll(0, 7);
  await brokers.answer('east', 5);
  await first;
  const rewound = poll(5, 2);
  await brokers.answer('west', 9);
  await brokers.answer('west', 4);
  expect(await rewound).toMatchObject([{ partition: 1, next: 4 }]);
});

it('follows a partition to its new leader', async () => {
  const { cluster, brokers, poll } = setUp();
  const polling = poll(0);
  await expect.poll(() => brokers.fetches).toHaveLength(1);
  cluster.currentLeaders = ['west'];
  await brokers.answer('east', 1, NOT_LEADER);
  await brokers.answer('west', 3);
  expect(await polling).toMatchObject([{ partition: 0, next: 3 }]);
});
