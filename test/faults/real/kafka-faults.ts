// Each function injects a Kafka fault into a deployment under load, repairs it, and waits until every caller is served
// again.
import { expect, vi } from 'vitest';
import { at, readToEnd } from '../../../packages/transport/src/testing/records.fixture.ts';
import { sendToRedis } from '../../harness/redis-commands.ts';
import { WAIT_OPTIONS } from '../../harness/running-cell.ts';
import type { Deployment } from './deployment.ts';
import type { Server } from './servers.ts';
import { killEverything } from './service-faults.ts';

export async function restartBroker({ servers, traffic }: Deployment): Promise<void> {
  for (const broker of servers.brokers) await broker.kill();
  await Promise.all(servers.brokers.map((broker) => broker.start()));
  await traffic.untilAllServed();
}

/** Kills one broker of several. Returns the seconds until every caller was served without it. */
export async function loseBroker(deployment: Deployment, broker: Server): Promise<number> {
  await broker.kill();
  const start = performance.now();
  await deployment.traffic.untilAllServed();
  const seconds = (performance.now() - start) / 1000;
  await broker.start();
  await untilAllInSync(deployment);
  await deployment.traffic.untilAllServed();
  return seconds;
}

export async function addPartitions(deployment: Deployment, count: number): Promise<void> {
  const topicPartitions = [deployment.topic('requests'), deployment.topic('results')].map((topic) => ({
    topic,
    count,
  }));
  await (await deployment.externalClient.admin()).createPartitions({ topicPartitions });
  const used = async (): Promise<number> =>
    (await deployment.cell.log.endOffsets('requests')).filter((end) => end > 0).length;
  await expect.poll(used, WAIT_OPTIONS).toBe(count);
  await deployment.traffic.untilAllServed();
}

/** Needs `eagerCompaction`. Redis is flushed too, so every service has only the compacted ledger to start from. */
export async function restartOnCompactedLedger(deployment: Deployment): Promise<void> {
  await vi.waitFor(() => leaveTransactionOpen(deployment), WAIT_OPTIONS);
  await deployment.traffic.untilAllServed();
  const [endAtFault = 0] = await deployment.cell.log.endOffsets('ledger');
  const compactionState = async (): Promise<object> => {
    const records = await readToEnd(deployment.cell.log, at('ledger'));
    const commits = records.filter(({ key, offset }) => offset < endAtFault && String(key) === '["commit"]');
    return { oldCommits: commits.length, hasTombstones: records.some(({ value }) => value === null) };
  };
  await expect
    .poll(compactionState, { ...WAIT_OPTIONS, interval: 500 })
    .toEqual({ oldCommits: 0, hasTombstones: true });
  await killEverything(deployment, () =>
    Promise.all([sendToRedis(deployment.redisUrl, 'FLUSHALL'), leaveTransactionOpen(deployment)]),
  );
}

/**
 * Imitates a writer that dies mid-transaction. The next writer aborts the transaction; a service that ever read this
 * record would exit.
 */
async function leaveTransactionOpen(deployment: Deployment): Promise<void> {
  const producer = await deployment.externalClient.producer({
    transactionalId: `${deployment.cell.name}.placement-state`,
  });
  const messages = [{ key: '["provider","h0"]', value: 'never committed' }];
  await (await producer.transaction()).send({ topic: deployment.topic('ledger'), messages });
}

async function untilAllInSync(deployment: Deployment): Promise<void> {
  const admin = await deployment.externalClient.admin();
  const inSync = async (): Promise<number[]> => {
    const { topics } = await admin.fetchTopicMetadata();
    return [...new Set(topics.flatMap(({ partitions }) => partitions.map(({ isr }) => isr.length)))];
  };
  await expect.poll(inSync, { ...WAIT_OPTIONS, interval: 500 }).toEqual([deployment.servers.brokers.length]);
}
