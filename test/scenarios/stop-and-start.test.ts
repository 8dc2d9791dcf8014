import { expect, test } from 'vitest';
import { assignmentsOf, boot, clusterAfter, host, notificationsAfter, policy, setStatus } from './cluster.fixture.ts';

const STOPPED = { type: 'instance.stopped', provider: 'h1', workload: 'a', instance: 0, claim: 'c1' };

test("the destination's grace period counts from the stop at the source", async () => {
  const messages = [host('h1', 1), boot('a', 1), host('h2', 1), setStatus('h1', 'draining')];
  const cluster = await clusterAfter(policy({ startGraceSeconds: 60 }), ...messages);
  await cluster.advance(50);
  expect(await notificationsAfter(cluster, STOPPED)).toMatchObject([
    { status: 'placed', placements: [{ host: 'h2', claim: 'c2' }] },
    { status: 'drained' },
  ]);
  await cluster.advance(59);
  expect((await assignmentsOf(cluster, 'h2')).assignments).toMatchObject([{ state: 'starting' }]);
  await cluster.advance(2);
  expect((await assignmentsOf(cluster, 'h2')).assignments).toMatchObject([{ state: 'running' }]);
});

test('a gang whose member stops for a drain is evicted and placed again as one, and the drain finishes', async () => {
  const gang = boot('a', 1, { count: 2, gang: true });
  const cluster = await clusterAfter(host('h1', 1), host('h2', 1), gang, host('h3', 1), setStatus('h1', 'draining'));
  expect(await notificationsAfter(cluster, STOPPED)).toMatchObject([
    { status: 'evicted', instances: [0, 1], reason: { code: 'stopped-for-move' } },
    { status: 'drained' },
    { status: 'placed', placements: [{ instance: 0 }, { instance: 1 }] },
  ]);
});
