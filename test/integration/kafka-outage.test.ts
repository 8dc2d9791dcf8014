import { randomBytes } from 'node:crypto';
import { mkdtemp, readFile, rm, stat, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FatalError } from '@berth/base';
import { KafkaLog, LogTruncated } from '@berth/transport';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { type LocalKafka, startKafka } from '../../deploy/local/kafka.ts';
import { at, NEVER_ABORTED, readToEnd, record, values } from '../../packages/transport/src/testing/records.fixture.ts';
import { setProduceQuota } from '../harness/kafka-configs.ts';
import { uniqueCellName } from '../harness/running-cell.ts';
import { describeWithOwnServers } from './servers.ts';

const WAIT_OPTIONS = { timeout: 60_000 };

describeWithOwnServers('the Kafka log on a broker that misbehaves', () => {
  let directory: string;
  let kafka: LocalKafka;

  beforeAll(async () => {
    directory = await mkdtemp(join(tmpdir(), 'berth-outage-'));
    kafka = await startKafka({ directory });
  });
  afterAll(async () => {
    await kafka.stop('SIGKILL');
    await rm(directory, { recursive: true, force: true });
  });

  function newLog(cell = uniqueCellName(), logger = pino({ enabled: false })): KafkaLog {
    const log = new KafkaLog({
      brokers: kafka.brokers,
      cell,
      logger,
    });
    onTestFinished(() => log.close());
    return log;
  }

  const segmentOf = (cell: string, topic: string): string =>
    join(directory, 'data', `${cell}.${topic}-0`, `${'0'.repeat(20)}.log`);

  it('stops at a batch that has changed on disk, and reads on once it is mended', async () => {
    const cell = uniqueCellName();
    const log = newLog(cell);
    await log.connect();
    for (const value of ['{"VCPU":8}', '{"VCPU":16}']) await log.append([record('reports', value, null)]);
    const intact = await readFile(segmentOf(cell, 'reports'), 'latin1');
    await writeFile(segmentOf(cell, 'reports'), intact.replace(':16}', ':36}'), { encoding: 'latin1', flag: 'r+' });
    const reader = log.reader();
    expect(await reader.poll([at('reports')], 0, NEVER_ABORTED)).toMatchObject([{ next: 1, caughtUp: false }]);
    await expect(reader.poll([at('reports', 1)], 0, NEVER_ABORTED)).rejects.toThrow(
      `offset 1 of ${cell}.reports:0 fails its checksum`,
    );
    await writeFile(segmentOf(cell, 'reports'), intact, { encoding: 'latin1', flag: 'r+' });
    expect(values(await readToEnd(log, at('reports', 1)))).toEqual(['{"VCPU":16}']);
  });

  it('tells a reader of records that a restart has lost, even when their offsets are in use again', async () => {
    const cell = uniqueCellName();
    const log = newLog(cell);
    await log.connect();
    const [reader, behind, writer] = [log.reader(), log.reader(), await log.writer()];
    await log.append([record('claims', 'kept'), record('ledger', 'kept')]);
    await behind.poll([at('claims')], 1000, NEVER_ABORTED);
    const segments = ['claims', 'ledger'].map((topic) => segmentOf(cell, topic));
    const sizes = await Promise.all(segments.map(async (segment) => (await stat(segment)).size));
    await log.append([record('claims', 'lost')]);
    const commit = await writer.commit([record('ledger', 'lost')]);
    expect(await reader.poll([at('claims')], 1000, NEVER_ABORTED)).toMatchObject([{ next: 2 }]);
    await readToEnd(log, at('ledger'));

    await kafka.stop('SIGKILL');
    await Promise.all(segments.map((segment, index) => truncate(segment, sizes[index])));
    kafka = await startKafka({ directory, port: kafka.port });
    await vi.waitFor(() => newLog(cell).append([record('claims', 'new'), record('claims', 'newer')]), WAIT_OPTIONS);

    const lostFrom = (from) => expect.toSatisfy((error) => error instanceof LogTruncated && error.from.offset === from);
    await expect(reader.poll([at('claims', 2)], 0, NEVER_ABORTED)).rejects.toEqual(lostFrom(1));
    for (const each of [reader, behind]) {
      const [slice] = await each.poll([at('claims', 1)], 1000, NEVER_ABORTED);
      expect(values(slice?.records ?? []).slice(0, 2)).toEqual(['new', 'newer']);
    }
    await expect(log.reader().poll([at('ledger', commit.offset + 1)], 0, NEVER_ABORTED)).rejects.toEqual(lostFrom(1));
    await expect(writer.commit([record('ledger', 'on top of what is lost')])).rejects.toThrow();
  });

  it('rejects calls and loses its lease while the broker is frozen, can still close, and recovers', async () => {
    const [log, closing] = [newLog(), newLog()];
    await Promise.all([log.connect(), closing.connect()]);
    await closing.joinGroup('writers', 'claims').lease(NEVER_ABORTED);
    const member = log.joinGroup('writers', 'claims');
    const { lost } = await member.lease(NEVER_ABORTED);
    const writer = await log.writer();
    const reader = log.reader();
    await log.append([record('claims', 'before')]);

    process.kill(kafka.pid, 'SIGSTOP');
    const calls = Promise.allSettled([
      log.endOffsets('claims'),
      log.append([record('reports', 'unsure')]),
      writer.commit([record('ledger', 'unsure')]),
      reader.poll([at('claims', 1)], 100, NEVER_ABORTED),
      newLog().connect(),
    ]);
    await closing.close();
    const retriable = {
      status: 'rejected',
      reason: expect.toSatisfy((error) => !(error instanceof FatalError)),
    };
    expect(await calls).toEqual(Array(5).fill(retriable));
    await expect.poll(() => lost.aborted, WAIT_OPTIONS).toBe(true);
    process.kill(kafka.pid, 'SIGCONT');

    expect((await member.lease(NEVER_ABORTED)).partitions).toEqual([0]);
    await vi.waitFor(async () => (await log.writer()).commit([record('ledger', 'after')]), WAIT_OPTIONS);
    await log.append([record('claims', 'after')]);
    expect(await reader.poll([at('claims', 1)], 1000, NEVER_ABORTED)).toMatchObject([{ next: 2 }]);
    expect(values(await readToEnd(log, at('ledger')))).toEqual(['after']);
  });

  // It is the last test, because the quota stays.
  it('waits out a quota that throttles for longer than a response may take, even within a commit', async () => {
    await setProduceQuota(kafka.brokers.join(), 100_000);
    const delays: number[] = [];
    const log = newLog(undefined, pino({}, { write: (line) => void delays.push(JSON.parse(line).delayMs ?? 0) }));
    await log.connect();
    const writer = await log.writer();
    // Kafka averages over 10 s, so these two sends are throttled for 6 s and 7 s.
    const incompressible = (key: string, bytes: number) =>
      ({ topic: 'ledger', key, value: randomBytes(bytes) }) as const;
    await writer.commit([incompressible('a', 1_600_000), incompressible('b', 100_000)]);
    await Promise.all([
      writer.commit([record('ledger', 'c')]),
      log.append([record('claims', 'a')]).then(() => log.append([record('claims', 'b')])),
    ]);
    expect(Math.max(...delays)).toBeGreaterThan(5000);
    expect((await readToEnd(log, at('ledger'))).map(({ key }) => String(key))).toEqual(['a', 'b', 'c']);
    expect(values(await readToEnd(log, at('claims')))).toEqual(['a', 'b']);
  });
});
