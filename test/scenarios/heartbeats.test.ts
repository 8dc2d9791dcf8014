import type { VirtualCluster } from '@berth/simulator';
import { expect, test } from 'vitest';
import { at, readToEnd } from '../../packages/transport/src/testing/records.fixture.ts';
import { boot, clusterAfter, host, policy, providerOf, report } from './cluster.fixture.ts';

const heartbeat = (cpu: number) => ({
  type: 'provider.heartbeat',
  provider: 'h1',
  ioOps: 1,
  load: { cpu, memory: 0.3 },
});

/** Publishes as an agent does, with no id and so no answer. */
async function publish({ log, clock }: VirtualCluster, message: object): Promise<void> {
  await log.append([{ topic: 'reports', key: null, value: JSON.stringify(message) }]);
  await clock.settle();
}

/** The types of the records that the work adds to the ledger. */
async function writtenBy({ log }: VirtualCluster, work: () => Promise<void>): Promise<string[]> {
  const [end] = await log.endOffsets('ledger');
  await work();
  return (await readToEnd(log, at('ledger', end))).map(({ key }) => JSON.parse(String(key))[0]);
}

test('a heartbeat is written only when its load has changed enough, or has crossed maxLoad', async () => {
  const cluster = await clusterAfter(policy({ maxLoad: 0.61 }), host('h1', 2), heartbeat(0.5));
  const written = (message: object) => writtenBy(cluster, () => publish(cluster, message));

  expect(await written(heartbeat(0.5))).toEqual([]);
  expect(await written(heartbeat(0.53))).toEqual([]);
  expect(await written(host('h1', 2))).toEqual([]);
  expect(await written(heartbeat(0.6))).toEqual(['load', 'commit']);
  expect(await written(heartbeat(0.62))).toEqual(['load', 'commit']);
});

test('quiet heartbeats keep a host up, and cost the ledger one checkpoint a minute', async () => {
  const cluster = await clusterAfter(host('h1', 2, { ttlSeconds: 30 }), heartbeat(0.5));

  const written = await writtenBy(cluster, async () => {
    for (let beat = 0; beat < 18; beat++) {
      await cluster.advance(10);
      await publish(cluster, heartbeat(0.5));
    }
  });

  expect(written).toEqual(['commit', 'commit', 'commit']);
  expect((await providerOf(cluster, 'h1')).down).toBe(false);
});

test("Berth's own downtime does not count against a host's heartbeat timeout", async () => {
  const cluster = await clusterAfter(
    policy({ evacuateAfterSeconds: 30 }),
    host('h1', 2, { ttlSeconds: 60 }),
    boot('a', 2),
  );
  await cluster.advance(50);

  await cluster.restart('placement-state', 10_000);

  await cluster.advance(59);
  expect((await providerOf(cluster, 'h1')).down).toBe(false);
  await cluster.advance(1);
  expect(await providerOf(cluster, 'h1')).toMatchObject({ down: true, instances: 1 });

  await cluster.restart('placement-state', 10_000);

  await cluster.advance(29);
  expect(cluster.takeNotifications()).toEqual([]);
  await cluster.advance(1);
  expect(cluster.takeNotifications()).toMatchObject([{ status: 'evicted', reason: { code: 'host-down' } }]);
});

test('a move that was confirmed while Berth was down does not time out', async () => {
  const cluster = await clusterAfter(host('h1', 2), host('h2', 2), boot('a', 2), {
    type: 'move',
    workload: 'a',
  });
  const value = JSON.stringify(report('started', 'h2', 'a'));
  cluster.clock.after(1000, () => void cluster.log.append([{ topic: 'reports', key: null, value }]));

  await cluster.restart('placement-state', 10_000);

  expect(cluster.takeNotifications()).toMatchObject([{ status: 'placed', placements: [{ host: 'h2' }] }]);
});
