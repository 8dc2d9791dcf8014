import { topicName } from '@berth/api';
import { systemClock } from '@berth/base';
import { COMMIT_KEY, type Commit, LedgerFollower } from '@berth/state';
import { pino } from 'pino';
import { expect, it } from 'vitest';
import { ExternalKafkaClient } from '../../packages/transport/src/testing/external-client.fixture.ts';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { newCell, serveInProcess } from './cell.fixture.ts';
import { describeWithServers, servers } from './servers.ts';

describeWithServers('snapshots on Kafka', () => {
  it('starts from the snapshot, although a dead writer has left a transaction open', async () => {
    const cell = newCell();
    const stopServices = serveInProcess(cell, { snapshotAfterRecords: 100 });
    await cell.sendOne({ type: 'provider.inventory', provider: 'h1', inventory: { VCPU: 1000 } });
    const boot = (workload: string, count = 1) => ({ type: 'boot', workload, count, resources: { VCPU: 1 } });
    await cell.sendOne(boot('before', 200));
    await expect.poll(async () => (await cell.read<Commit>('ledger')).at(-1)?.snapshot, WAIT_OPTIONS).toBeDefined();
    await cell.sendOne(boot('after'));
    await stopServices();

    const client = new ExternalKafkaClient(servers().kafkaBrokers);
    const writer = await client.producer({ transactionalId: `${cell.name}.placement-state` });
    const messages = Array.from({ length: 50 }, () => ({ key: COMMIT_KEY, value: 'never committed' }));
    await (await writer.transaction()).send({ topic: topicName(cell.name, 'ledger'), messages });

    const logger = pino({ level: 'warn' });
    const context = { clock: systemClock, random: Math.random, logger, signal: new AbortController().signal };
    const { state } = await LedgerFollower.start(cell.log, context, {});
    // Without a snapshot, it would not have read anything yet.
    expect([state.fleet.isLoading, state.fleet.provider('h1').used.get('VCPU')]).toEqual([false, 201]);
  });
});
