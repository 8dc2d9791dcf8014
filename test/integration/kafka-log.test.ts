import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { FatalError } from '@berth/base';
import { KafkaLog, type Log } from '@berth/transport';
import { execa, execaNode } from 'execa';
import { pino } from 'pino';
import { beforeEach, expect, it, onTestFinished } from 'vitest';
import { provisionTopics } from '../../packages/transport/src/kafka/admin/provision.ts';
import { Appender } from '../../packages/transport/src/kafka/producer/appender.ts';
import { openWriter } from '../../packages/transport/src/kafka/producer/writer.ts';
import { ExternalKafkaClient } from '../../packages/transport/src/testing/external-client.fixture.ts';
import { CONTRACT_PARTITIONS, describeLogContract } from '../../packages/transport/src/testing/log-contract.fixture.ts';
import { at, NEVER_ABORTED, readToEnd, record, values } from '../../packages/transport/src/testing/records.fixture.ts';
import { uniqueCellName } from '../harness/running-cell.ts';
import { LossyCluster } from './lossy-cluster.fixture.ts';
import { ManagedCluster } from './managed-cluster.fixture.ts';
import { describeWithKcat, describeWithServers, kcat, servers } from './servers.ts';

const LEASE_PROCESS = fileURLToPath(new URL('lease-process.fixture.ts', import.meta.url));
const WAIT_OPTIONS = { timeout: 60_000, interval: 100 };
const logger = pino({ enabled: false });

let cell: string;

beforeEach(() => {
  cell = uniqueCellName();
});

function newLog(requestPartitions?: number): KafkaLog {
  return new KafkaLog({ brokers: servers().kafkaBrokers, cell, logger, requestPartitions });
}

async function connectedLog(requestPartitions?: number): Promise<Log> {
  const log = newLog(requestPartitions);
  onTestFinished(() => log.close());
  await log.connect();
  return log;
}

function externalClient(): ExternalKafkaClient {
  return new ExternalKafkaClient(servers().kafkaBrokers);
}

describeWithServers('the Kafka log', () => {
  describeLogContract(() => newLog(CONTRACT_PARTITIONS));
});

describeWithServers('topics in Kafka', () => {
  it('are created once when several services start together', async () => {
    const [log] = await Promise.all([connectedLog(), connectedLog(), connectedLog()]);
    expect(await log.endOffsets('requests')).toHaveLength(8);
    expect(await log.endOffsets('results')).toHaveLength(8);
    expect(await externalClient().settingsOf(`${cell}.ledger`)).toMatchObject({
      'cleanup.policy': 'compact',
      'min.compaction.lag.ms': '600000',
      'max.message.bytes': '8388608',
      'segment.bytes': '52428800',
      'message.timestamp.type': 'LogAppendTime',
    });
  });

  it('are created with the settings that a managed Kafka allows, and without those that it refuses', async () => {
    const cluster = new ManagedCluster(servers().kafkaBrokers, cell, logger);
    onTestFinished(() => cluster.close());
    await provisionTopics(cluster, { requestPartitions: 1 });
    expect(await externalClient().settingsOf(`${cell}.ledger`)).toMatchObject({
      'cleanup.policy': 'compact',
      'message.timestamp.type': 'LogAppendTime',
      'min.compaction.lag.ms': '0',
    });
  });

  it('get the settings that guarantees rest on from placement-state only, and keep their others', async () => {
    const old = { 'retention.ms': '1234567', 'unclean.leader.election.enable': 'true' };
    await externalClient().createTopic(`${cell}.reports`, 1, old);
    const settings = () => externalClient().settingsOf(`${cell}.reports`);
    const reporter = new KafkaLog({ brokers: servers().kafkaBrokers, cell, logger, requiredTopics: ['reports'] });
    onTestFinished(() => reporter.close());
    await reporter.connect();
    expect(await settings()).toMatchObject(old);
    await connectedLog();
    await expect.poll(settings, WAIT_OPTIONS).toMatchObject({
      'retention.ms': '1234567',
      'unclean.leader.election.enable': 'false',
      'message.timestamp.type': 'LogAppendTime',
    });
  });

  it('are refused, with the fix, when their settings would break a guarantee', async () => {
    const largeRecords = { 'max.message.bytes': '8388608' };
    await externalClient().createTopic(`${cell}.ledger`, 1, {
      ...largeRecords,
      'cleanup.policy': 'compact,delete',
    });
    await externalClient().createTopic(`${cell}.commands`, 2, largeRecords);
    await externalClient().createTopic(`${cell}.claims`, 1, { 'max.message.bytes': '1048588' });
    await externalClient().createTopic(`${cell}.requests`, 1, {
      ...largeRecords,
      'cleanup.policy': 'compact',
    });
    const refusal = await connectedLog().catch((error: unknown) => error);
    expect(refusal).toBeInstanceOf(FatalError);
    expect((refusal as Error).message.split('. Also, ')).toEqual([
      expect.stringMatching(`${cell}.commands has 2 partitions.*with 1 partition`),
      expect.stringMatching(`${cell}.requests has cleanup.policy=compact.*set cleanup.policy=delete`),
      expect.stringMatching(`${cell}.claims has max.message.bytes=1048588.*set max.message.bytes=8388608`),
      expect.stringMatching(`${cell}.ledger has cleanup.policy=compact,delete.*set cleanup.policy=compact`),
    ]);
  });

  it('wait for more brokers when there are too few for the replicas that were asked for', async () => {
    const log = new KafkaLog({ brokers: servers().kafkaBrokers, cell, logger, replicas: 99 });
    onTestFinished(() => log.close());
    const failure = await log.connect().catch((error: unknown) => error);
    expect(failure).not.toBeInstanceOf(FatalError);
    expect(String(failure)).toMatch(/can't create .* yet: .*99/);
  });

  it("are refused with the broker's own explanation when it won't create them", async () => {
    // Kafka treats . and _ in a topic's name as the same character.
    await externalClient().createTopic(`${cell}_ledger`, 1, {});
    const refusal = await connectedLog().catch((error: unknown) => error);
    expect(refusal).toBeInstanceOf(FatalError);
    expect(String(refusal)).toMatch(
      new RegExp(`refuses to create the topic ${cell}.ledger .*collides.*${cell}_ledger`),
    );
  });

  it("are refused when the cell's name is not valid in a topic name", async () => {
    cell = 'no spaces';
    await expect(connectedLog()).rejects.toThrow(FatalError);
  });

  it('show an added partition in their end offsets, although the metadata is cached', async () => {
    const [log, admin] = [await connectedLog(1), await externalClient().admin()];
    expect(await log.endOffsets('requests')).toEqual([0]);
    await admin.createPartitions({ topicPartitions: [{ topic: `${cell}.requests`, count: 2 }] });
    const listed = async () => (await admin.fetchTopicMetadata({ topics: [`${cell}.requests`] })).topics[0]?.partitions;
    await expect.poll(listed, WAIT_OPTIONS).toHaveLength(2);
    expect(await log.endOffsets('requests')).toEqual([0, 0]);
  });

  it('may gain partitions, which end offsets and consumer groups pick up', async () => {
    const log = await connectedLog(1);
    const member = log.joinGroup('schedulers', 'requests');
    const { lost } = await member.lease(NEVER_ABORTED);
    await (await externalClient().admin()).createPartitions({
      topicPartitions: [{ topic: `${cell}.requests`, count: 3 }],
    });
    await expect.poll(() => lost.aborted, WAIT_OPTIONS).toBe(true);
    expect((await member.lease(NEVER_ABORTED)).partitions).toEqual([0, 1, 2]);
    expect(await log.endOffsets('requests')).toEqual([0, 0, 0]);
    expect(await log.reader().poll([at('requests', 0, 2)], 0, NEVER_ABORTED)).toMatchObject([{ caughtUp: true }]);
  });
});

describeWithServers('reading from Kafka', () => {
  async function begin(name: string, topic: string) {
    const transaction = await (await externalClient().producer({ transactionalId: `${cell}.${name}` })).transaction();
    const send = (value: string) => transaction.send({ topic: `${cell}.${topic}`, messages: [{ key: value, value }] });
    return { ...transaction, send };
  }

  it('hides aborted transactions that overlap, wherever the cursor starts', async () => {
    const log = await connectedLog(1);
    const [first, second, third] = await Promise.all([
      begin('a', 'claims'),
      begin('b', 'claims'),
      begin('c', 'claims'),
    ]);
    await first.send('aborted');
    await second.send('aborted');
    await third.send('committed');
    await first.abort();
    await log.append([record('claims', 'plain')]);
    await second.send('aborted');
    await third.commit();
    await second.abort();
    const all = await readToEnd(log, at('claims'));
    expect(values(all)).toEqual(['committed', 'plain']);
    for (let offset = 1; offset < 8; offset++) {
      expect(await readToEnd(log, at('claims', offset))).toEqual(all.filter((one) => one.offset >= offset));
    }
  });

  it('counts an open transaction in the end offsets without reading it, until a new writer aborts it', async () => {
    const log = await connectedLog(1);
    await (await begin('placement-state', 'ledger')).send('abandoned');
    expect(await log.endOffsets('ledger')).toEqual([1]);
    expect(await log.reader().poll([at('ledger')], 0, NEVER_ABORTED)).toMatchObject([{ records: [], next: 0 }]);
    await (await log.writer()).commit([record('ledger', 'kept')]);
    expect(values(await readToEnd(log, at('ledger')))).toEqual(['kept']);
  });

  it('reaches the end of a ledger that has really been compacted', async () => {
    await externalClient().createTopic(`${cell}.ledger`, 1, {
      'cleanup.policy': 'compact',
      'max.message.bytes': '8388608',
      'segment.ms': '100',
      'min.cleanable.dirty.ratio': '0.01',
      'delete.retention.ms': '100',
    });
    const log = await connectedLog(1);
    await (await begin('placement-state', 'ledger')).send('abandoned');
    const writer = await log.writer();
    await writer.commit([record('ledger', 'old', 'kept'), record('ledger', 'doomed', 'deleted')]);
    await writer.commit([record('ledger', 'new', 'kept'), record('ledger', null, 'deleted')]);
    const survivors = async (): Promise<unknown[]> => {
      await log.append([record('ledger', 'tick')]);
      return values(await readToEnd(log, at('ledger'))).filter((value) => value !== 'tick');
    };
    await expect.poll(survivors, WAIT_OPTIONS).toEqual(['new']);
  });

  it("gives the broker's time and the sender's, even from a sender whose clock is months ahead or behind", async () => {
    const log = await connectedLog(1);
    const before = Date.now();
    const sent = [before + 9e9, before - 9e9, before];
    const messages = sent.map((timestamp) => ({ value: 'a', timestamp: String(timestamp) }));
    await (await externalClient().producer({})).send({ topic: `${cell}.reports`, messages });
    const records = (await log.reader().poll([at('reports')], 60_000, NEVER_ABORTED)).flatMap((slice) => slice.records);
    expect(records.map(({ sentAt }) => sentAt)).toEqual(sent);
    for (const { time } of records) expect(time).toBeCloseTo(before, -6);
  });

  it('skips records that have expired, and reports how many', async () => {
    const log = await connectedLog(1);
    await log.append(['a', 'b', 'c', 'd'].map((value) => record('reports', value)));
    const partitions = [{ partition: 0, offset: '3' }];
    const admin = await externalClient().admin();
    // kafkajs can delete records only from a topic that it has already looked up.
    await admin.fetchTopicOffsets(`${cell}.reports`);
    await admin.deleteTopicRecords({ topic: `${cell}.reports`, partitions });
    expect(await log.reader().poll([at('reports', 1)], 0, NEVER_ABORTED)).toMatchObject([{ next: 3, expired: 2 }]);
    expect(values(await readToEnd(log, at('reports')))).toEqual(['d']);
  });
});

describeWithServers('when answers from Kafka are lost', () => {
  function lossyCluster(): LossyCluster {
    const cluster = new LossyCluster(servers().kafkaBrokers, cell, logger);
    onTestFinished(() => cluster.close());
    return cluster;
  }

  it('an append is retried without repeating a record', async () => {
    const log = await connectedLog(1);
    const appender = new Appender(lossyCluster());
    expect(await appender.append([record('claims', 'a'), record('claims', 'b')])).toEqual([
      at('claims', 0),
      at('claims', 1),
    ]);
    expect(await appender.append([record('claims', 'c')])).toEqual([at('claims', 2)]);
    expect(values(await readToEnd(log, at('claims')))).toEqual(['a', 'b', 'c']);
  });

  it('a commit is retried without repeating a record', async () => {
    const log = await connectedLog(1);
    const writer = await openWriter(lossyCluster());
    await writer.commit([record('ledger', 'a')]);
    await writer.commit([record('ledger', 'b')]);
    expect(values(await readToEnd(log, at('ledger')))).toEqual(['a', 'b']);
  });
});

describeWithKcat('records from librdkafka', () => {
  function produce(topic: string, lines: string[], ...options: string[]): Promise<unknown> {
    const target = ['-b', servers().kafkaBrokers.join(), '-t', `${cell}.${topic}`];
    return execa(kcat(), ['-P', ...target, ...options], { input: lines.join('\n') });
  }

  const lines = Array.from({ length: 2000 }, (_, index) => `${index} ${'compressible '.repeat(10)}`);

  it('are read under every codec', async () => {
    const log = await connectedLog(1);
    const codecs = ['gzip', 'snappy', 'lz4', 'zstd'];
    for (const codec of codecs) await produce('reports', lines, '-X', `compression.codec=${codec}`);
    expect(values(await readToEnd(log, at('reports')))).toEqual(codecs.flatMap(() => lines));
  });

  // A broker that compresses for a topic uses the Java client's own codecs and framing.
  it.each(['snappy', 'lz4', 'zstd'])('are read when Java has compressed them with %s', async (codec) => {
    await externalClient().createTopic(`${cell}.reports`, 1, { 'compression.type': codec });
    const log = await connectedLog(1);
    await produce('reports', lines);
    expect(values(await readToEnd(log, at('reports')))).toEqual(lines);
  });

  it("share a partition with Berth's own records of the same key", async () => {
    const log = await connectedLog();
    const keys = ['a', 'ab', 'abc', 'abcd', 'größe', 'web-1', 'web-2', 'a much longer workload name'];
    const keyed = keys.map((key) => `${key}=theirs`);
    await produce('requests', keyed, '-K=', '-X', 'partitioner=murmur2_random');
    const positions = await log.append(keys.map((key) => record('requests', 'ours', key)));
    for (const [index, { partition }] of positions.entries()) {
      const records = await readToEnd(log, at('requests', 0, partition));
      expect(values(records.filter(({ key }) => String(key) === keys[index]))).toEqual(['theirs', 'ours']);
    }
  });
});

describeWithServers('a member of a Kafka group', () => {
  it("that was frozen and replaced doesn't take its partition back, and exits once its log is closed", async () => {
    const log = await connectedLog(1);
    const frozen = execaNode(LEASE_PROCESS, [cell, ...servers().kafkaBrokers], {
      nodeOptions: ['--import', 'tsx'],
    });
    onTestFinished(() => void frozen.kill('SIGKILL'));
    await once(frozen.stdout, 'data');
    frozen.kill('SIGSTOP');
    const successor = log.joinGroup('writers', 'claims');
    const lease = await successor.lease(NEVER_ABORTED);
    frozen.kill('SIGCONT');
    const admin = await externalClient().admin();
    const group = async () => (await admin.describeGroups([`${cell}.writers`])).groups[0];
    await expect.poll(group, WAIT_OPTIONS).toMatchObject({ state: 'Stable', members: [{}, {}] });
    expect(await successor.lease(NEVER_ABORTED)).toBe(lease);
    frozen.stdin.end();
    expect((await frozen).stdout).toBe('held\nlost');
  });
});
