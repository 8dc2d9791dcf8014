import { expect, test } from 'vitest';
import { boot, clusterAfter, host, notificationsAfter, policy, report, setStatus } from './cluster.fixture.ts';

const SPEC = { image: 'debian-13' };

test("an eviction and the new placement are notified under the victim's boot id", async () => {
  const cluster = await clusterAfter(host('h1', 4), boot('low', 2, { count: 2, spec: SPEC }));

  const { evicts, sequence } = await cluster.sendOne(boot('high', 2, { priority: 1 }));

  expect(evicts).toEqual([{ workload: 'low', instance: 1, claim: 'c2', host: 'h1' }]);
  expect(cluster.takeNotifications()).toMatchObject([
    {
      id: 'boot-low',
      workload: 'low',
      status: 'evicted',
      instances: [1],
      reason: { code: 'preempted' },
      sequence,
    },
  ]);
  expect(await notificationsAfter(cluster, host('h2', 2))).toMatchObject([
    { id: 'boot-low', status: 'placed', placements: [{ instance: 1, claim: 'c4', host: 'h2' }], spec: SPEC },
  ]);
});

test('a waiting boot that is placed by evicting says what to stop first', async () => {
  const cluster = await clusterAfter(host('h1', 2), boot('low', 2), boot('high', 4, { priority: 1, wait: true }));

  expect(await notificationsAfter(cluster, host('h1', 4))).toMatchObject([
    { id: 'boot-low', status: 'evicted' },
    { id: 'boot-high', status: 'placed', evicts: [{ workload: 'low', claim: 'c1' }] },
  ]);
});

test('a wait that times out is refused once, and says why it did not fit', async () => {
  const cluster = await clusterAfter(host('h1', 2), boot('a', 2), boot('b', 2, { wait: 30 }));

  await cluster.advance(29);
  expect(cluster.takeNotifications()).toEqual([]);
  await cluster.advance(1);

  expect(await notificationsAfter(cluster, host('h2', 2))).toMatchObject([
    { id: 'boot-b', status: 'refused', reason: { code: 'timeout', nearest: [{ host: 'h1' }] } },
  ]);
});

test('a move that is never confirmed ends with the old place and a reason', async () => {
  const cluster = await clusterAfter(host('h1', 2), host('h2', 2), boot('a', 2), {
    type: 'move',
    workload: 'a',
  });

  await cluster.advance(3600);

  expect(await notificationsAfter(cluster, report('started', 'h2', 'a'))).toMatchObject([
    {
      id: 'boot-a',
      status: 'placed',
      placements: [{ host: 'h1', claim: 'c1' }],
      reason: { code: 'timeout' },
    },
  ]);
});

test('each failed start is notified, and so is giving up', async () => {
  const cluster = await clusterAfter(policy({ maxStartAttempts: 2 }), host('h1', 2), host('h2', 2), boot('a', 2));

  expect(await notificationsAfter(cluster, report('failed', 'h1', 'a'), report('failed', 'h2', 'a'))).toMatchObject([
    { id: 'boot-a', status: 'waiting', reason: { code: 'start-failed' } },
    { id: 'boot-a', status: 'placed', placements: [{ host: 'h2' }] },
    { id: 'boot-a', status: 'released', instances: [0], reason: { code: 'start-failed' } },
  ]);
});

test("a drain's moves are notified under the boot's id, and its end under the command's", async () => {
  const cluster = await clusterAfter(host('h1', 2), host('h2', 2), boot('a', 2, { spec: SPEC }));

  expect(await notificationsAfter(cluster, setStatus('h1', 'draining'))).toMatchObject([
    { id: 'boot-a', status: 'moving', moves: [{ from: 'h1', to: 'h2', claim: 'c2' }], spec: SPEC },
  ]);
  expect(await notificationsAfter(cluster, report('started', 'h2', 'a'))).toMatchObject([
    { id: 'boot-a', status: 'placed', placements: [{ host: 'h2', claim: 'c2' }] },
    { id: 'draining-h1', provider: 'h1', status: 'drained' },
  ]);
});

test('a host is not drained while an instance is moving to it', async () => {
  const cluster = await clusterAfter(host('h1', 2), host('h2', 2), boot('a', 2), {
    type: 'move',
    workload: 'a',
  });

  expect(await notificationsAfter(cluster, setStatus('h2', 'draining'))).toEqual([]);
  expect(await notificationsAfter(cluster, report('started', 'h2', 'a'))).toMatchObject([
    { status: 'placed' },
    { status: 'moving', moves: [{ from: 'h2', to: 'h1' }] },
  ]);
  expect(await notificationsAfter(cluster, report('started', 'h1', 'a'))).toMatchObject([
    { status: 'placed' },
    { status: 'drained' },
  ]);
});
