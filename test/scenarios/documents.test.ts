import { expect, test } from 'vitest';
import {
  assignmentsOf,
  boot,
  clusterAfter,
  host,
  notificationsAfter,
  policy,
  providerOf,
  report,
  setStatus,
} from './cluster.fixture.ts';

test('a drain shows its progress, and what is stuck and why', async () => {
  const cluster = await clusterAfter(
    policy({ maxMovesPerHost: 1 }),
    host('h1', 8),
    boot('pinned', 1, { movable: false }),
    boot('large', 4),
    boot('small', 1, { count: 2 }),
    host('h2', 2),
    setStatus('h1', 'draining'),
  );
  const drainAfter = async (...messages: object[]) => {
    await notificationsAfter(cluster, ...messages);
    return (await providerOf(cluster, 'h1')).drain;
  };
  const pinned = { workload: 'pinned', instance: 0, reason: { code: 'in-use' } };
  const large = { workload: 'large', reason: { code: 'no-match' } };

  expect(await drainAfter()).toMatchObject({ total: 4, left: 4, moving: 1, stuck: [large, pinned] });
  expect(await drainAfter(report('started', 'h2', 'small', 0), report('started', 'h2', 'small', 1))).toMatchObject({
    total: 4,
    left: 2,
    moving: 0,
    stuck: [large, pinned],
  });
  expect(await drainAfter(host('h3', 4))).toMatchObject({ left: 2, moving: 1, stuck: [pinned] });
  expect(await drainAfter(report('started', 'h3', 'large'), { type: 'release', workload: 'pinned' })).toEqual({
    total: 4,
    left: 0,
    moving: 0,
    stuck: [],
  });
  expect(await drainAfter(setStatus('h1', 'enabled'))).toBeUndefined();
});

test('a drain pauses for an instance whose moves keep failing, unless it is ordered again', async () => {
  const cluster = await clusterAfter(
    policy({ maxStartAttempts: 2 }),
    host('h1', 1),
    boot('a', 1),
    ...['h2', 'h3', 'h4'].map((name) => host(name, 1)),
    setStatus('h1', 'draining'),
  );

  await notificationsAfter(cluster, report('failed', 'h2', 'a'), report('failed', 'h3', 'a'));
  expect((await providerOf(cluster, 'h1')).drain).toMatchObject({
    moving: 0,
    stuck: [{ workload: 'a', reason: { code: 'start-failed' } }],
  });

  await cluster.sendOne({ ...setStatus('h1', 'draining'), id: 'again' });
  expect((await providerOf(cluster, 'h1')).drain).toMatchObject({ moving: 1, stuck: [] });
});

test('a fenced host that returns has no assignments, and cannot take its instance back', async () => {
  const cluster = await clusterAfter(host('h1', 2), host('h2', 2), boot('a', 2), report('started', 'h1', 'a'));
  const before = await assignmentsOf(cluster, 'h1');
  expect(before.assignments).toMatchObject([{ workload: 'a', claim: 'c1', state: 'running' }]);

  await notificationsAfter(cluster, setStatus('h1', 'fenced'), host('h1', 2));
  const late = await cluster.sendOne({ ...report('started', 'h1', 'a'), claim: 'c1' });

  const after = await assignmentsOf(cluster, 'h1');
  expect(after.assignments).toEqual([]);
  expect(after.revision).toBeGreaterThan(before.revision);
  expect(late.warnings).toEqual([expect.stringContaining('is not on h1')]);
  expect((await providerOf(cluster, 'h1')).status).toBe('fenced');
  expect((await assignmentsOf(cluster, 'h2')).assignments).toMatchObject([{ workload: 'a', claim: 'c2' }]);
});

test('a host that was evacuated while it was down returns with no assignments, and takes new boots', async () => {
  const cluster = await clusterAfter(
    policy({ evacuateAfterSeconds: 30 }),
    host('h1', 2, { ttlSeconds: 60 }),
    host('h2', 2),
    boot('a', 2),
  );
  await cluster.advance(90);
  expect(await providerOf(cluster, 'h1')).toMatchObject({ down: true, evacuated: true });

  await cluster.sendOne({ type: 'provider.heartbeat', provider: 'h1' });

  expect((await assignmentsOf(cluster, 'h1')).assignments).toEqual([]);
  expect(await cluster.sendOne(boot('b', 2))).toMatchObject({ placements: [{ host: 'h1' }] });
});

test('a host that is set aside shows for which workloads, and until when', async () => {
  const cluster = await clusterAfter(
    policy({ maxHostFailures: 2 }),
    host('h1', 2),
    boot('a', 1),
    boot('b', 1),
    report('failed', 'h1', 'a'),
    report('failed', 'h1', 'b'),
  );
  const until = new Date(cluster.clock.now() + 600_000).toISOString();

  expect((await providerOf(cluster, 'h1')).setAside).toEqual({ until, workloads: ['a', 'b'] });
  await cluster.advance(600);
  expect((await providerOf(cluster, 'h1')).setAside).toBeUndefined();
});

test('an evicted instance shows why it lost its host, why no other fits, and where capacity is reserved', async () => {
  const cluster = await clusterAfter(host('h1', 2), boot('low', 2), boot('high', 1, { priority: 1 }));
  await cluster.advance(300);

  expect((await cluster.workloads()).find(({ workload }) => workload === 'low')).toMatchObject({
    status: 'waiting',
    waiting: [{ instances: [0], reason: { code: 'preempted' }, obstacle: { code: 'no-capacity' }, reserved: ['h1'] }],
  });
  expect((await providerOf(cluster, 'h1')).reservedFor).toEqual(['low']);
});
