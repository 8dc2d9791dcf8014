// Each fault strikes a site under load, mends it, and waits until every caller is served again.
import { expect, vi } from 'vitest';
import { at, readToEnd } from '../../../packages/log/src/reading.fixture.ts';
import { PATIENCE } from '../../integration/running-cell.ts';
import { tellRedis } from './redis-faults.ts';
import type { Server } from './servers.ts';
import { killEverything } from './service-faults.ts';
import type { Site } from './site.ts';

export async function restartBroker({ servers, traffic }: Site): Promise<void> {
  for (const broker of servers.brokers) await broker.kill();
  await Promise.all(servers.brokers.map((broker) => broker.start()));
  await traffic.progress();
}

/** Callers must be served without it. Gives the seconds until all of them were. */
export async function loseBroker(site: Site, broker: Server): Promise<number> {
  await broker.kill();
  const start = performance.now();
  await site.traffic.progress();
  const seconds = (performance.now() - start) / 1000;
  await broker.start();
  await untilAllInSync(site);
  await site.traffic.progress();
  return seconds;
}

export async function addPartitions(site: Site, count: number): Promise<void> {
  const topicPartitions = [site.topic('requests'), site.topic('results')].map((topic) => ({ topic, count }));
  await (await site.outsider.admin()).createPartitions({ topicPartitions });
  const used = async (): Promise<number> =>
    (await site.cell.log.ends('requests')).filter((end) => end > 0).length;
  await expect.poll(used, PATIENCE).toBe(count);
  await site.traffic.progress();
}

/** For a site with eager compaction. With Redis flushed, every service has only the compacted ledger to start from. */
export async function restartOnCompactedLedger(site: Site): Promise<void> {
  await vi.waitFor(() => leaveTransactionOpen(site), PATIENCE);
  await site.traffic.progress();
  const [struck = 0] = await site.cell.log.ends('ledger');
  const traces = async (): Promise<object> => {
    const records = await readToEnd(site.cell.log, at('ledger'));
    const commits = records.filter(({ key, offset }) => offset < struck && String(key) === '["commit"]');
    return { oldCommits: commits.length, hasTombstones: records.some(({ value }) => value === null) };
  };
  await expect.poll(traces, { ...PATIENCE, interval: 500 }).toEqual({ oldCommits: 0, hasTombstones: true });
  await killEverything(site, () => Promise.all([tellRedis(site, 'FLUSHALL'), leaveTransactionOpen(site)]));
}

/** As a writer that dies does; the next one aborts it. A service that ever read this record would exit. */
async function leaveTransactionOpen(site: Site): Promise<void> {
  const producer = await site.outsider.producer({ transactionalId: `${site.cell.name}.placement-state` });
  const messages = [{ key: '["provider","h0"]', value: 'never committed' }];
  await (await producer.transaction()).send({ topic: site.topic('ledger'), messages });
}

async function untilAllInSync(site: Site): Promise<void> {
  const admin = await site.outsider.admin();
  const inSync = async (): Promise<number[]> => {
    const { topics } = await admin.fetchTopicMetadata();
    return [...new Set(topics.flatMap(({ partitions }) => partitions.map(({ isr }) => isr.length)))];
  };
  await expect.poll(inSync, { ...PATIENCE, interval: 500 }).toEqual([site.servers.brokers.length]);
}
