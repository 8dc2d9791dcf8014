import { COMMIT_KEY } from '@berth/state';
import { Redis } from 'ioredis';
import { expect, it, onTestFinished, vi } from 'vitest';
import { ExternalKafkaClient } from '../../packages/transport/src/testing/external-client.fixture.ts';
import { BOOT, HOST } from '../cli/berth.fixture.ts';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { logged, newCell } from './cell.fixture.ts';
import { describeWithServers, servers } from './servers.ts';

/** Returns a function that puts the cell's keys back as they are now. */
async function dumpKeys(cell: string): Promise<() => Promise<unknown>> {
  const redis = new Redis(servers().redisUrl);
  onTestFinished(() => redis.disconnect());
  const keys = () => redis.keys(`berth:{${cell}}:*`);
  const dumps = await Promise.all((await keys()).map(async (key) => [key, await redis.dumpBuffer(key)] as const));
  return async () => {
    const transaction = redis.multi().del(await keys());
    for (const [key, dump] of dumps) transaction.restore(key, 0, dump);
    return transaction.exec();
  };
}

describeWithServers('reads through a gateway', () => {
  it('show what Kafka has answered, outlast an aborted transaction, and are refused on an old dump', async () => {
    const cell = newCell();
    const [{ url }, { writer }] = await Promise.all([
      logged(cell.launch('gateway', '--port=0'), 'ready'),
      cell.start(),
    ]);
    const assignments = async () => {
      const response = await fetch(`${url}/v1/providers/h1/assignments`);
      return { status: response.status, ...((await response.json()) as { assignments?: unknown[] }) };
    };
    // A 503 is always allowed, so only it is retried.
    const served = () => vi.waitUntil(async () => (await assignments()).assignments, WAIT_OPTIONS);
    await cell.sendOne(HOST);
    await cell.sendOne(BOOT);
    expect(await served()).toHaveLength(1);
    const restoreOldDump = await dumpKeys(cell.name);
    await cell.sendOne({ type: 'release', workload: BOOT.workload });
    expect(await served()).toEqual([]);

    await writer.stop();
    const transactionalId = `${cell.name}.placement-state`;
    const producer = await new ExternalKafkaClient(servers().kafkaBrokers).producer({ transactionalId });
    const transaction = await producer.transaction();
    const messages = Array.from({ length: 50 }, () => ({ key: COMMIT_KEY, value: 'abandoned' }));
    await transaction.send({ topic: `${cell.name}.ledger`, messages });
    await transaction.abort();
    expect(await served()).toEqual([]);

    await restoreOldDump();
    expect(await assignments()).toMatchObject({ status: 503, error: { message: expect.stringContaining('behind') } });
  });
});
