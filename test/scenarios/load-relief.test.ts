import type { Load, Move } from '@berth/api';
import type { VirtualCluster } from '@berth/simulator';
import { expect, test } from 'vitest';
import { boot, host, notificationsAfter, policy } from './cluster.fixture.ts';
import { acknowledge, movingIn, runningCluster, wavesOf } from './moves.fixture.ts';

const LOAD = { type: 'rebalance', goal: 'load' };
const AUTO = policy({ autoRebalance: true });

const heartbeat = (provider: string, load: Load) => ({ type: 'provider.heartbeat', provider, load });

/** h1 runs a, b, c and d, of one size, and the other hosts are empty. */
const clusterWith = (others: string[], ...more: object[]) =>
  runningCluster(
    [host('h1', 8), ...[...'abcd'].map((name) => boot(name, 2))],
    [...others.map((name) => host(name, 8)), ...more],
  );

/**
 * Runs agents for some minutes. Each host reports the sum of what its instances caused `lag` minutes earlier, and
 * completes its moves within a minute. Returns the moves that began, and the last loads.
 */
async function runAgents(
  cluster: VirtualCluster,
  minutes: number,
  cpuOf: (workload: string, minute: number) => number,
  { lag = 0, restartEvery = Number.POSITIVE_INFINITY } = {},
): Promise<{ moves: Move[]; loads: Record<string, number> }> {
  const hosts = (await cluster.providers()).map(({ provider }) => provider);
  const past: Array<Record<string, number>> = [];
  for (let minute = 0; minute < minutes; minute++) {
    const loads = Object.fromEntries(hosts.map((name) => [name, 0]));
    for (const { workload, instances } of await cluster.workloads())
      for (const instance of instances) loads[instance.host] += cpuOf(workload, minute);
    past.push(loads);
    await cluster.sendTogether(hosts.map((name) => heartbeat(name, { cpu: past[Math.max(0, minute - lag)][name] })));
    await cluster.advance(60);
    await acknowledge(cluster);
    if ((minute + 1) % restartEvery === 0)
      for (const name of ['placement-state', 'scheduler'] as const) await cluster.restart(name);
  }
  const moves = cluster.takeNotifications().flatMap(({ cause, moves = [] }) => (cause ? moves : []));
  return { moves, loads: past[minutes - 1] };
}

test('a hot host gives the smallest instance that is enough to the coolest host', async () => {
  const cluster = await runningCluster(
    [host('h1', 16), boot('large', 6), boot('medium', 3), boot('small', 1)],
    [
      host('h2', 16),
      host('h3', 16),
      heartbeat('h1', { cpu: 0.9 }),
      heartbeat('h2', { cpu: 0.3 }),
      heartbeat('h3', { cpu: 0.1 }),
    ],
  );
  expect(await cluster.sendOne(LOAD)).toMatchObject({
    moves: [{ workload: 'medium', to: 'h3' }],
    before: { hotHosts: 1 },
    after: { hotHosts: 0 },
  });
});

test('a host that is hot by memory gives up memory', async () => {
  const inventory = { VCPU: 16, MEMORY_MB: 1000 };
  const cluster = await runningCluster(
    [
      host('h1', 16, { inventory }),
      boot('cache', 1, { resources: { VCPU: 1, MEMORY_MB: 400 } }),
      boot('pinned', 1, { resources: { MEMORY_MB: 500 }, movable: false }),
      boot('solver', 8),
    ],
    [host('h2', 16, { inventory }), heartbeat('h1', { cpu: 0.5, memory: 0.9 })],
  );
  expect((await cluster.sendOne(LOAD)).moves).toMatchObject([{ workload: 'cache' }]);
});

test.for([
  { why: 'no host is hot', steps: [host('h2', 8), heartbeat('h1', { cpu: 0.7 })] },
  { why: 'highLoad is higher', steps: [host('h2', 8), policy({ highLoad: 0.95 })] },
  { why: 'the other host would turn hot', steps: [host('h2', 8), heartbeat('h2', { cpu: 0.6 })] },
  { why: 'the other host is hot by memory', steps: [host('h2', 8), heartbeat('h2', { memory: 0.9 })] },
  { why: 'the other host is too small for the load', steps: [host('h2', 2)] },
])('nothing moves if $why', async ({ steps }) => {
  const cluster = await clusterWith([], heartbeat('h1', { cpu: 0.9 }), ...steps);
  expect((await cluster.sendOne(LOAD)).status).toBe('applied');
});

test('the moves of one plan add up on their destination', async () => {
  const cluster = await clusterWith(['h2'], heartbeat('h1', { cpu: 1.2 }), heartbeat('h2', { cpu: 0.3 }));
  expect(await cluster.sendOne(LOAD)).toMatchObject({ moves: [{ to: 'h2' }], after: { hotHosts: 1 } });
});

test('a host is not relieved again before a heartbeat can show the last move', async () => {
  const hot = heartbeat('h1', { cpu: 0.9 });
  const cluster = await clusterWith(['h2', 'h3'], hot, LOAD);
  expect((await cluster.sendOne(LOAD)).status).toBe('applied');
  await acknowledge(cluster);
  await cluster.sendOne(hot);
  await cluster.advance(60);
  expect((await cluster.sendOne(LOAD)).status).toBe('applied');
  await cluster.sendOne(hot);
  expect((await cluster.sendOne(LOAD)).status).toBe('moving');
});

test.for([
  { what: 'its source has cooled', report: heartbeat('h1', { cpu: 0.2 }) },
  { what: 'its destination has warmed', report: heartbeat('h2', { cpu: 0.7 }) },
])('a later step is skipped if $what', async ({ report }) => {
  const cluster = await clusterWith(
    ['h2'],
    policy({ maxMovesPerHost: 1 }),
    heartbeat('h1', { cpu: 1.2 }),
    LOAD,
    report,
  );
  expect(await wavesOf(cluster)).toEqual([1]);
  expect(cluster.takeNotifications().at(-1)).toMatchObject({ progress: { done: 1, skipped: 1 } });
});

test('by default the cell moves nothing by itself', async () => {
  expect((await runAgents(await clusterWith(['h2']), 10, () => 0.24)).moves).toEqual([]);
});

test.for([0, 2])('the cell relieves a hot host with one move, with heartbeats that lag by %i minutes', async (lag) => {
  const { moves, loads } = await runAgents(await clusterWith(['h2', 'h3'], AUTO), 20, () => 0.24, { lag });
  expect(moves).toHaveLength(1);
  expect(Math.max(...Object.values(loads))).toBeLessThan(0.8);
});

test('short spikes move nothing, however often they come', async () => {
  const { moves } = await runAgents(await clusterWith(['h2'], AUTO), 30, (_, minute) => (minute % 3 < 2 ? 0.25 : 0.1));
  expect(moves).toEqual([]);
});

test.for([
  { load: 'follows one instance', cpuOf: (name: string) => (name === 'd' ? 0.85 : 0.02) },
  {
    load: 'alternates between instances',
    cpuOf: (name: string, minute: number) => ('ab'.includes(name) === minute % 20 < 10 ? 0.45 : 0.02),
  },
  { load: 'comes and goes', cpuOf: (_: string, minute: number) => (minute % 20 < 10 ? 0.45 : 0.02) },
])('no instance moves twice if the load $load, across takeovers', async ({ cpuOf }) => {
  const { moves } = await runAgents(await clusterWith(['h2'], AUTO), 180, cpuOf, { restartEvery: 25 });
  expect(moves.length).toBeGreaterThan(0);
  expect(new Set(moves.map(({ workload }) => workload)).size).toBe(moves.length);
});

test('a host that was relieved takes no load back for an hour', async () => {
  const cluster = await clusterWith(['h2'], boot('e', 1), boot('f', 1), AUTO);
  const cpuOf = (name: string, minute: number) =>
    ('ef'.includes(name) === minute >= 10 ? 0.42 : 0.01) / ('ef'.includes(name) ? 1 : 2);
  expect((await runAgents(cluster, 60, cpuOf)).moves).toMatchObject([{ from: 'h1' }]);
  expect((await runAgents(cluster, 10, (name) => cpuOf(name, 60))).moves).toMatchObject([{ from: 'h2' }]);
});

const APART = { count: 3, maxMoving: 1, groups: [{ name: 'g', policy: 'anti-affinity', soft: true }] };
const withBrokenGroup = (...more: object[]) =>
  runningCluster([host('h1', 8), boot('db', 1, APART)], [host('h2', 8), host('h3', 8), AUTO, ...more]);

test('the cell mends a broken group within its budget, and tells of the rebalance', async () => {
  const cluster = await withBrokenGroup();
  await cluster.advance(60);
  expect(await wavesOf(cluster)).toEqual([1, 1]);
  expect(cluster.takeNotifications().filter(({ id }) => id.startsWith('auto-'))).toMatchObject([
    { status: 'moving', moves: [{ to: 'h2' }, { to: 'h3' }] },
    { status: 'rebalanced', progress: { done: 2 } },
  ]);
});

test('the cell mends a group onto hosts that are nearly full, if they report no load', async () => {
  const cluster = await withBrokenGroup(boot('filler', 7, { count: 2, hosts: { except: ['h1'] } }));
  await cluster.advance(60);
  expect(await wavesOf(cluster)).toEqual([1, 1]);
});

test('a soft rule is not mended onto a hot host', async () => {
  const cluster = await withBrokenGroup(heartbeat('h2', { cpu: 0.9 }));
  await cluster.advance(60);
  await wavesOf(cluster);
  expect((await cluster.workloads())[0].instances.map(({ host }) => host)).not.toContain('h2');
});

test('a cancellation keeps the cell from rebalancing for an hour', async () => {
  const cluster = await withBrokenGroup();
  await cluster.advance(60);
  await cluster.sendOne({ type: 'rebalance.cancel' });
  expect(await wavesOf(cluster)).toEqual([1]);
  await cluster.advance(3599);
  expect(await movingIn(cluster)).toEqual([]);
  await cluster.advance(61);
  expect(await wavesOf(cluster)).toEqual([1]);
});

test("switching the policy off cancels the rest of the cell's rebalance", async () => {
  const cluster = await withBrokenGroup();
  await cluster.advance(60);
  await notificationsAfter(cluster, policy({ autoRebalance: false }));
  expect(await wavesOf(cluster)).toEqual([1]);
});

test('a cell with nothing to do sends no claim', async () => {
  const cluster = await clusterWith(['h2'], AUTO);
  await cluster.advance(120);
  const ends = await cluster.log.endOffsets('claims');
  await cluster.advance(86_400);
  expect(await cluster.log.endOffsets('claims')).toEqual(ends);
});

test('a soft rule is not mended by moving an instance back to the host that it relieved', async () => {
  const groups = [{ name: 'g', policy: 'anti-affinity', soft: true }];
  const cluster = await runningCluster(
    [host('h1', 8), boot('a', 2, { groups }), boot('pinned', 2, { movable: false })],
    [host('h2', 8), heartbeat('h1', { cpu: 0.9 }), LOAD, AUTO],
  );
  expect(await wavesOf(cluster)).toEqual([1]);
  await cluster.sendOne(boot('b', 1, { groups, hosts: { only: ['h2'] } }));
  expect((await runAgents(cluster, 10, () => 0.1)).moves).toEqual([]);
});

test('the cell passes over the coolest host if that holds the spare room', async () => {
  const kept = { preemptible: false };
  const cluster = await runningCluster(
    [host('h1', 8), boot('a', 4, kept), boot('b', 4, kept), host('h4', 6), boot('large', 6, kept)],
    [host('h2', 8), host('h3', 5), policy({ spare: { level: 'host', count: 1 }, autoRebalance: true })],
  );
  expect((await runAgents(cluster, 10, () => 0.45)).moves).toMatchObject([{ from: 'h1', to: 'h3' }]);
});

test('an instance that the cell has moved to mend its group is not moved back for load', async () => {
  const groups = [{ name: 'g', policy: 'anti-affinity', soft: true }];
  const pinned = { movable: false };
  const cluster = await runningCluster(
    [host('h1', 8), boot('a', 2, { groups }), boot('b', 2, { groups, ...pinned })],
    [host('h2', 8), boot('c', 2, pinned), AUTO],
  );
  expect((await runAgents(cluster, 5, () => 0.1)).moves).toMatchObject([{ workload: 'a', to: 'h2' }]);
  await cluster.sendOne({ type: 'release', workload: 'b' });
  expect((await runAgents(cluster, 10, () => 0.45)).moves).toEqual([]);
});
