import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FatalError } from '@berth/base';
import { KafkaLog } from '@berth/transport';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { type LocalKafka, startKafka } from '../../deploy/local/kafka.ts';
import { at, NEVER_ABORTED, readToEnd, record, values } from '../../packages/transport/src/testing/records.fixture.ts';
import { uniqueCellName } from '../harness/running-cell.ts';
import { describeWithOwnServers } from './servers.ts';

const WAIT_OPTIONS = { timeout: 60_000 };

describeWithOwnServers('the Kafka log in an outage', () => {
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

  function newLog(): KafkaLog {
    const log = new KafkaLog({
      brokers: kafka.brokers,
      cell: uniqueCellName(),
      logger: pino({ enabled: false }),
    });
    onTestFinished(() => log.close());
    return log;
  }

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
});
