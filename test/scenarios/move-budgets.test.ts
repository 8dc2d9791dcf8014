import { expect, test } from 'vitest';
import {
  boot,
  clusterAfter,
  host,
  notificationsAfter,
  policy,
  providerOf,
  report,
  setStatus,
} from './cluster.fixture.ts';
import { acknowledge, movingIn, runningCluster, wavesOf } from './moves.fixture.ts';

const TOGETHER = { groups: [{ name: 'g', policy: 'affinity' }] };
const spread = (maxMoving?: number) => ({ groups: [{ name: 'g', policy: 'anti-affinity', soft: true, maxMoving }] });

test("a group's smallest budget spans its workloads and the drains of several hosts", async () => {
  const cluster = await runningCluster(
    [
      host('h1', 3),
      host('h2', 3),
      boot('a', 1, { count: 2, ...spread(4) }),
      boot('b', 1, spread(2)),
      boot('c', 1, { count: 2, ...spread() }),
    ],
    [host('h3', 8), { type: 'provider.set', providers: ['h1', 'h2'], status: 'draining' }],
  );
  expect(await wavesOf(cluster)).toEqual([2, 2, 1]);
});

test('an update changes the budget of a drain that is under way, and null removes it', async () => {
  const cluster = await runningCluster(
    [host('h1', 4), boot('db', 1, { count: 4, maxMoving: 1 })],
    [host('h2', 4), setStatus('h1', 'draining')],
  );
  await cluster.sendOne({ type: 'update', workload: 'db', maxMoving: 2 });
  expect(await movingIn(cluster)).toHaveLength(2);
  await cluster.sendOne({ type: 'update', workload: 'db', maxMoving: null });
  expect(await wavesOf(cluster)).toEqual([4]);
});

test("a drain waits for the owner's move and for a member that starts elsewhere, and says so", async () => {
  const cluster = await runningCluster(
    [host('h1', 1), boot('a', 1, spread(1)), host('h2', 4), host('h3', 4), boot('b', 1, spread())],
    [{ type: 'move', workload: 'b' }, setStatus('h1', 'draining')],
  );
  const drain = async () => (await providerOf(cluster, 'h1')).drain;
  const heldBy = (what: string) => ({
    moving: 0,
    stuck: [],
    held: [{ workload: 'a', reason: { code: 'move-budget', message: `group g has maxMoving 1, and ${what}` } }],
  });
  expect(await drain()).toMatchObject(heldBy('b #0 is moving'));
  await notificationsAfter(cluster, boot('c', 1, spread()), report('started', 'h3', 'b'));
  expect(await drain()).toMatchObject(heldBy('c #0 is starting'));
  await cluster.restart('scheduler');
  await cluster.advance(120);
  expect(await movingIn(cluster)).toEqual(['a#0']);
});

test('a member that waits for a host makes the drain stuck until it is released', async () => {
  const cluster = await runningCluster(
    [host('h1', 1), boot('a', 1, spread(1)), host('h2', 4)],
    [boot('big', 3, { count: 2, wait: true, ...spread() }), setStatus('h1', 'draining')],
  );
  expect((await providerOf(cluster, 'h1')).drain?.stuck).toMatchObject([
    {
      workload: 'a',
      reason: { code: 'move-budget', message: expect.stringContaining('big #0 is waiting for a host') },
    },
  ]);
  await cluster.sendOne({ type: 'release', workload: 'big' });
  expect(await wavesOf(cluster)).toEqual([1]);
});

test('the one member that is starting moves first', async () => {
  const cluster = await clusterAfter(
    host('h1', 2),
    boot('db', 1, { count: 2, maxMoving: 1 }),
    report('started', 'h1', 'db', 0),
    host('h2', 2),
    setStatus('h1', 'draining'),
  );
  expect(await movingIn(cluster)).toEqual(['db#1']);
  expect(await wavesOf(cluster)).toEqual([1, 1]);
});

test('a move gives up its reserved room once its budget holds it back', async () => {
  const cluster = await runningCluster(
    [
      policy({ maxMovesPerHost: 1 }),
      host('h1', 4),
      boot('first', 1, { priority: 1 }),
      boot('db', 1, { count: 3, maxMoving: 1 }),
    ],
    [host('h2', 4), setStatus('h1', 'draining'), report('started', 'h2', 'first')],
  );
  expect(await cluster.sendOne(boot('probe', 2, { dryRun: true }))).toMatchObject({ status: 'placed' });
  expect(await wavesOf(cluster)).toEqual([1, 1, 1]);
});

test.for([
  { room: 4, waves: [1, 1, 1], evictions: 0 },
  { room: 2, waves: [1, 1], evictions: 1 },
  { room: 0, waves: [], evictions: 3 },
])('shedding takes turns, and evicts only what finds no room among $room', async ({ room, waves, evictions }) => {
  const cluster = await runningCluster(
    [policy({ overCapacity: 'shed' }), host('h1', 4), boot('db', 1, { count: 4, maxMoving: 1 })],
    [host('h2', room)],
  );
  await cluster.sendOne(host('h1', 1));
  expect(await wavesOf(cluster)).toEqual(waves);
  expect(cluster.takeNotifications().filter(({ status }) => status === 'evicted')).toHaveLength(evictions);
});

test.for([
  { kind: 'a gang', fields: { gang: true }, waves: [1, 1, 1] },
  {
    kind: 'a group that keeps its rack',
    fields: { groups: [{ name: 'g', policy: 'affinity', level: 'rack' }] },
    waves: [1, 1, 1],
  },
  { kind: 'a group that shares a host', fields: { ...TOGETHER, maxMoving: 3 }, waves: [3] },
])('$kind moves in waves of $waves', async ({ fields, waves }) => {
  const rack = { topology: { rack: 'r1' } };
  const cluster = await runningCluster(
    [host('h1', 4, rack), boot('db', 1, { count: 3, maxMoving: 1, ...fields })],
    [host('h2', 4, rack), setStatus('h1', 'draining')],
  );
  expect(await wavesOf(cluster)).toEqual(waves);
});

test('a boot that waits to join an affinity group does not keep the group on a draining host', async () => {
  const together = { groups: [{ name: 'g', policy: 'affinity', maxMoving: 1 }] };
  const cluster = await runningCluster(
    [host('h1', 1), boot('a', 1, together), host('h2', 4)],
    [boot('b', 1, { ...together, wait: true }), setStatus('h1', 'draining')],
  );
  expect(await wavesOf(cluster)).toEqual([1]);
  expect(await cluster.workloads()).toMatchObject([{ status: 'placed' }, { status: 'placed' }]);
});

test('an affinity group waits as one for a member of its budget, and the drain says so', async () => {
  const groups = [...spread(2).groups, { name: 'pair', policy: 'affinity' }];
  const cluster = await runningCluster(
    [host('h1', 2), boot('pair', 1, { count: 2, groups }), host('h2', 4)],
    [boot('late', 1, spread()), setStatus('h1', 'draining')],
  );
  expect((await providerOf(cluster, 'h1')).drain).toMatchObject({
    moving: 0,
    held: [{ instance: 0 }, { instance: 1 }],
  });
  await acknowledge(cluster);
  expect(await wavesOf(cluster)).toEqual([2]);
});

const onlyTogether = (owner: string, count: number) => ({
  code: 'move-budget',
  message: expect.stringContaining(
    `${owner} has maxMoving 1, and a hard affinity rule lets ${count} of its instances move only together`,
  ),
});

test.for([
  { remedy: { type: 'update', workload: 'db', maxMoving: 3 }, waves: [3] },
  { remedy: { type: 'update', workload: 'db', maxMoving: null }, waves: [3] },
  { remedy: { type: 'update', workload: 'db', count: 1 }, waves: [1] },
  { remedy: { type: 'move', workload: 'db' }, waves: [3] },
])('a group that shares a host and is larger than its budget is stuck until $remedy', async ({ remedy, waves }) => {
  const cluster = await runningCluster(
    [host('h1', 4), boot('db', 1, { count: 3, maxMoving: 1, ...TOGETHER })],
    [setStatus('h1', 'draining'), host('h2', 4)],
  );
  await cluster.advance(600);
  expect((await providerOf(cluster, 'h1')).drain).toMatchObject({
    moving: 0,
    stuck: Array(3).fill({ reason: onlyTogether('db', 3) }),
  });
  await cluster.sendOne(remedy);
  expect(await wavesOf(cluster)).toEqual(waves);
  expect((await providerOf(cluster, 'h1')).instances).toBe(0);
});

test.for([
  { type: 'release', workload: 'other' },
  { type: 'release', workload: 'other', instances: [1] },
  { type: 'update', workload: 'other', maxMoving: 2 },
])('a member that would take too many others to another rack moves after %o', async (remedy) => {
  const inRack = (rack: string) => ({ topology: { rack } });
  const groups = [{ name: 'g', policy: 'affinity', level: 'rack' }];
  const cluster = await runningCluster(
    [
      host('h1', 3, inRack('r1')),
      boot('db', 3, { groups }),
      host('h2', 2, inRack('r1')),
      boot('other', 1, { count: 2, maxMoving: 1, groups }),
    ],
    [host('h3', 8, inRack('r2')), setStatus('h1', 'draining')],
  );
  expect((await providerOf(cluster, 'h1')).drain?.stuck).toMatchObject([{ reason: onlyTogether('other', 2) }]);
  await cluster.sendOne(remedy);
  expect(await movingIn(cluster)).toContain('db#0');
});

test('a group that is too large for its budget keeps no room from others, and a deadline restarts it', async () => {
  const cluster = await runningCluster(
    [host('h1', 5), boot('db', 1, { count: 3, maxMoving: 1, ...TOGETHER }), boot('web', 2)],
    [host('h2', 4), { ...setStatus('h1', 'draining'), deadlineSeconds: 60 }],
  );
  expect(await movingIn(cluster)).toEqual(['web#0']);
  await cluster.sendOne(host('h3', 4));
  expect(await wavesOf(cluster)).toEqual([1]);
  await cluster.advance(60);
  expect((await providerOf(cluster, 'h3')).instances).toBe(3);
});

test.for([
  { room: 4, evictions: 0 },
  { room: 0, evictions: 1 },
])(
  'shedding evicts $evictions of a group that is too large for its budget, if there is room for $room',
  async ({ room, evictions }) => {
    const cluster = await runningCluster(
      [policy({ overCapacity: 'shed' }), host('h1', 3), boot('db', 1, { count: 3, maxMoving: 1, ...TOGETHER })],
      [host('h2', room)],
    );
    const notifications = await notificationsAfter(cluster, host('h1', 2));
    expect(notifications.map(({ status }) => status)).toEqual(Array(evictions).fill('evicted'));
  },
);

test('the members that a failed move has left behind follow one by one', async () => {
  const cluster = await runningCluster(
    [host('h1', 3), boot('db', 1, { count: 3, maxMoving: 1, ...TOGETHER })],
    [
      host('h2', 3),
      { type: 'move', workload: 'db' },
      report('started', 'h2', 'db', 0),
      report('failed', 'h2', 'db', 1),
    ],
  );
  expect(await wavesOf(cluster)).toEqual([1, 1]);
});

test.for([
  { what: 'is back', message: { type: 'provider.heartbeat', provider: 'h2' } },
  { what: 'is fenced', message: setStatus('h2', 'fenced') },
])('a member on a silent host holds up a drain until that $what', async ({ message }) => {
  const cluster = await runningCluster(
    [host('h1', 1), host('h2', 1, { ttlSeconds: 100 }), boot('db', 1, { count: 2, maxMoving: 1 })],
    [setStatus('h1', 'draining')],
  );
  await cluster.advance(120);
  await cluster.sendOne(host('h3', 2));
  expect((await providerOf(cluster, 'h1')).drain).toMatchObject({
    moving: 0,
    stuck: [
      { reason: { message: expect.stringContaining('db #1 is on h2, which is silent; bring the silent host back') } },
    ],
  });
  await cluster.sendOne(message);
  await cluster.startAll();
  expect((await providerOf(cluster, 'h1')).instances).toBe(0);
});

test('a drain shows at once that a member on another host has fallen silent', async () => {
  const cluster = await runningCluster(
    [host('h1', 1), host('h2', 1, { ttlSeconds: 100 }), boot('db', 1, { count: 2, maxMoving: 1 })],
    [setStatus('h1', 'draining')],
  );
  await cluster.advance(120);
  expect((await providerOf(cluster, 'h1')).drain?.stuck).toMatchObject([{ reason: { code: 'move-budget' } }]);
});
