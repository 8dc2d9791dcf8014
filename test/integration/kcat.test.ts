import { type Topic, topicName } from '@berth/api';
import { execa } from 'execa';
import { pino } from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { Cluster } from '../../packages/transport/src/kafka/cluster/cluster.ts';
import { ISOLATION } from '../../packages/transport/src/kafka/protocol/apis.ts';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { newCell } from './cell.fixture.ts';
import { describeWithKcat, kcat, servers } from './servers.ts';

/** In the order of their numbers in a record batch's attributes. */
const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
const BATCH_ATTRIBUTES_AT = 21;
const CODEC_BITS = 0b111;
const FETCH_BYTES = 1024 * 1024;

// librdkafka compresses a batch only if that makes it smaller, so both messages are repetitive.
const INVENTORY = {
  type: 'provider.inventory',
  id: 'i1',
  provider: 'h1',
  inventory: { VCPU: 4 },
  capabilities: Array.from({ length: 50 }, (_, index) => `compressible:capability:${index}`),
};
const BOOT = { type: 'boot', id: 'r1', workload: 'web', resources: { VCPU: 3 }, spec: 'again '.repeat(200) };
const PLACEMENTS = [{ instance: 0, host: 'h1', allocations: { h1: { VCPU: 3 } } }];

async function startCell() {
  const cell = newCell();
  await cell.start();
  const run = (topic: Topic, options: string[], input?: string) =>
    execa(kcat(), ['-b', servers().kafkaBrokers.join(), '-t', topicName(cell.name, topic), ...options], {
      input,
      timeout: WAIT_OPTIONS.timeout,
    });
  return {
    name: cell.name,
    /** Produces to partition 0 without a key, so that the test knows where to find the record. */
    produce: (topic: Topic, value: string, codec = 'none') =>
      run(topic, ['-P', '-p', '0', '-X', `compression.codec=${codec}`], value),
    /** Waits until the topic has that many records. */
    async consume(topic: Topic, count: number): Promise<unknown[]> {
      const { stdout } = await run(topic, ['-C', '-q', '-o', 'beginning', '-c', String(count)]);
      return stdout.split('\n').map((line) => JSON.parse(line));
    },
  };
}

/** The codec of the first batch in a topic's partition 0, as stored by the broker. */
async function storedCodec(cell: string, topic: Topic): Promise<string | undefined> {
  const cluster = new Cluster(servers().kafkaBrokers, cell, pino({ enabled: false }));
  onTestFinished(() => cluster.close());
  const leader = (await cluster.leaders(topic))[0]?.address ?? '';
  const partitions = [{ partition: 0, currentLeaderEpoch: -1, fetchOffset: 0, maxBytes: FETCH_BYTES }];
  const { topics } = await cluster.newPool().send(leader, 'Fetch', {
    isolationLevel: ISOLATION.committed,
    maxWaitTime: 0,
    minBytes: 1,
    maxBytes: FETCH_BYTES,
    topics: [{ topic: cluster.topicName(topic), partitions }],
  });
  const batches = topics.get(cluster.topicName(topic))?.get(0)?.batches;
  return batches && CODECS[batches.readInt16BE(BATCH_ATTRIBUTES_AT) & CODEC_BITS];
}

describeWithKcat('with kcat as the only client', () => {
  it.each(CODECS.slice(1))('an inventory and a boot in %s give a claim and a result', async (codec) => {
    const { name, produce, consume } = await startCell();

    await produce('reports', JSON.stringify(INVENTORY), codec);
    expect(await consume('results', 1)).toMatchObject([{ id: 'i1', status: 'applied' }]);
    await produce('requests', JSON.stringify(BOOT), codec);

    expect(await consume('claims', 1)).toMatchObject([
      { type: 'claim', id: 'r1', workload: 'web', placements: PLACEMENTS },
    ]);
    expect(await consume('results', 2)).toContainEqual(
      expect.objectContaining({
        id: 'r1',
        status: 'placed',
        spec: BOOT.spec,
        placements: PLACEMENTS.map((placement) => ({ ...placement, claim: expect.any(String) })),
      }),
    );
    expect([await storedCodec(name, 'reports'), await storedCodec(name, 'requests')]).toEqual([codec, codec]);
  });

  it('a bad record on any input topic is answered invalid and kept as a dead letter, and the cell keeps working', async () => {
    const { produce, consume } = await startCell();
    const inputs = ['reports', 'commands', 'requests'] as const;
    const each = (fields: (topic: Topic) => object): unknown =>
      expect.arrayContaining(
        inputs.map((topic) => expect.objectContaining({ position: `${topic}:0:0`, ...fields(topic) })),
      );

    for (const topic of inputs) await produce(topic, `{not JSON for ${topic}`);

    expect(await consume('results', 3)).toEqual(each(() => ({ status: 'invalid' })));
    expect(await consume('dead-letters', 3)).toEqual(
      each((topic) => ({
        record: `{not JSON for ${topic}`,
        reason: expect.objectContaining({ code: 'invalid' }),
      })),
    );
    await produce('reports', JSON.stringify(INVENTORY));
    await consume('results', 4);
    await produce('requests', JSON.stringify(BOOT));
    expect(await consume('results', 5)).toContainEqual(expect.objectContaining({ id: 'r1', status: 'placed' }));
  });
});
