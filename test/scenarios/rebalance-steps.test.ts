import type { VirtualCluster } from '@berth/simulator';
import { expect, test } from 'vitest';
import { boot, host, notificationsAfter, policy, report, setStatus } from './cluster.fixture.ts';
import { acknowledge, movingIn, runningCluster, wavesOf } from './moves.fixture.ts';

const PACK = { type: 'rebalance', id: 'r1', goal: 'pack' };
const PINNED = boot('pinned', 1, { movable: false, hosts: { only: ['h2'] } });

/** A rebalance with the goal `pack` moves the three instances of db from h1 to h2. */
const clusterToPack = (fields: object = { maxMoving: 1 }, ...more: object[]) =>
  runningCluster([host('h1', 4), boot('db', 1, { count: 3, ...fields }), host('h2', 4), PINNED], more);

const endsIn = (cluster: VirtualCluster) => cluster.takeNotifications().filter(({ status }) => status === 'rebalanced');

test.for([
  { limit: 'maxMoving', fields: { maxMoving: 1 }, settings: {}, waves: [1, 1, 1] },
  { limit: 'maxMovesPerHost', fields: {}, settings: { maxMovesPerHost: 2 }, waves: [2, 1] },
])('a rebalance keeps to $limit, and ends with a result under its id', async ({ fields, settings, waves }) => {
  const cluster = await clusterToPack(fields, policy(settings));
  const { moves = [] } = await cluster.sendOne(PACK);
  expect(moves).toHaveLength(3);
  expect(moves.filter(({ claim }) => claim)).toHaveLength(waves[0]);
  expect(await wavesOf(cluster)).toEqual(waves);
  expect(endsIn(cluster)).toMatchObject([{ id: 'r1', progress: { total: 3, done: 3 } }]);
});

test('a rebalance goes on after both services are replaced', async () => {
  const cluster = await clusterToPack();
  await cluster.sendOne(PACK);
  await cluster.restart('placement-state');
  await acknowledge(cluster);
  await cluster.restart('scheduler');
  expect(await wavesOf(cluster)).toEqual([1, 1]);
  expect(endsIn(cluster)).toMatchObject([{ progress: { done: 3 } }]);
});

test('a rebalance goes on after its hosts are renamed', async () => {
  const rename = (provider: string) => ({ type: 'provider.rename', provider, to: `new-${provider}` });
  const cluster = await clusterToPack(undefined, PACK, rename('h1'), rename('h2'));
  expect(await wavesOf(cluster)).toEqual([1, 1, 1]);
});

test('a cancelled rebalance finishes the move that is under way, and no other', async () => {
  const cluster = await clusterToPack();
  await notificationsAfter(cluster, PACK, { type: 'rebalance.cancel' });
  expect(await wavesOf(cluster)).toEqual([1]);
  expect(endsIn(cluster)).toMatchObject([{ id: 'r1', progress: { done: 1, cancelled: 2 } }]);
  expect((await cluster.sendOne({ type: 'rebalance.cancel' })).warnings).toEqual(['no rebalance is under way']);
});

test("neither a dry run nor a cancellation for a tenant or another id stops the cell's rebalance", async () => {
  const cluster = await clusterToPack({ maxMoving: 1, tenant: 'acme' }, PACK);
  await notificationsAfter(
    cluster,
    { type: 'rebalance.cancel', tenant: 'acme' },
    { type: 'rebalance.cancel', tenant: 'acme', rebalance: 'r1' },
    { type: 'rebalance.cancel', rebalance: 'r2' },
    { type: 'rebalance.cancel', dryRun: true },
  );
  expect(await wavesOf(cluster)).toEqual([1, 1, 1]);
});

test('a second rebalance replaces the moves that the first has not started', async () => {
  const cluster = await clusterToPack(undefined, PACK);
  expect(await cluster.sendOne({ ...PACK, id: 'r2' })).toMatchObject({
    moves: [{ to: 'h2' }, { to: 'h2' }],
    warnings: ['it replaces the rest of the rebalance r1'],
  });
  expect(await wavesOf(cluster)).toEqual([1, 1, 1]);
  expect(endsIn(cluster)).toMatchObject([
    { id: 'r1', progress: { done: 1, cancelled: 2 } },
    { id: 'r2', progress: { done: 2 } },
  ]);
});

test.for([
  { what: 'a move fails', event: report('failed', 'h2', 'db', 2), progress: { failed: 1, done: 2 } },
  {
    what: 'an instance is released',
    event: { type: 'release', workload: 'db', instances: [0] },
    progress: { skipped: 1, done: 2 },
  },
  {
    what: 'a boot takes the room',
    event: boot('late', 2, { hosts: { only: ['h2'] } }),
    progress: { skipped: 2, done: 1 },
  },
  { what: 'the destination is disabled', event: setStatus('h2', 'disabled'), progress: { skipped: 2, done: 1 } },
  { what: 'the source is drained', event: setStatus('h1', 'draining'), progress: { skipped: 2, done: 1 } },
  {
    what: 'the workload is pinned',
    event: { type: 'update', workload: 'db', movable: false },
    progress: { skipped: 2, done: 1 },
  },
])('a rebalance ends although $what', async ({ event, progress }) => {
  const cluster = await clusterToPack(undefined, PACK);
  await cluster.sendOne(event);
  await wavesOf(cluster);
  expect(endsIn(cluster)).toMatchObject([{ progress, warnings: expect.any(Array) }]);
});

test('a step takes another device if its own has been taken', async () => {
  const children = (name: string) =>
    [0, 1, 2].map((index) => ({ provider: `${name}/g${index}`, inventory: { GPU: 1 } }));
  const parts = [{ resources: { GPU: 1 } }];
  const cluster = await runningCluster(
    [
      host('h1', 4, { children: children('h1') }),
      boot('db', 1, { count: 2, maxMoving: 1, parts }),
      host('h2', 4, { children: children('h2') }),
      PINNED,
    ],
    [PACK, boot('late', 1, { parts, hosts: { only: ['h2'] } })],
  );
  expect(await wavesOf(cluster)).toEqual([1, 1]);
});

test('a step is skipped if a new member would make it break a soft rule', async () => {
  const apart = { groups: [{ name: 'g', policy: 'anti-affinity', soft: true }] };
  const cluster = await runningCluster(
    [policy({ maxMovesPerHost: 1 }), host('h1', 4), boot('member', 1, apart), boot('first', 1), host('h2', 4), PINNED],
    [PACK, boot('late', 1, { ...apart, hosts: { only: ['h2'] } })],
  );
  expect(await wavesOf(cluster)).toEqual([1]);
  expect(endsIn(cluster)).toMatchObject([{ warnings: ['member #0: on h2 it would now worsen a soft group rule'] }]);
});

test('a rebalance whose budget stays used up gives up after moveTimeoutSeconds, and says why', async () => {
  const groups = [{ name: 'g', policy: 'partition', partition: 'a', maxMoving: 1 }];
  const cluster = await clusterToPack({ groups }, boot('big', 4, { groups, wait: true }), PACK);
  await cluster.advance(3599);
  expect([await movingIn(cluster), endsIn(cluster)]).toEqual([[], []]);
  await cluster.advance(1);
  expect(endsIn(cluster)).toMatchObject([
    {
      progress: { skipped: 3 },
      warnings: expect.arrayContaining([expect.stringContaining('big #0 is waiting for a host')]),
    },
  ]);
});

test('a report for a move that has not started is ignored, and the notification has its claim id', async () => {
  const cluster = await clusterToPack({ maxMoving: 1, count: 2 });
  const [first, later] = (await cluster.sendOne(PACK)).moves ?? [];
  expect((await cluster.sendOne(report('started', 'h2', 'db', later.instance))).warnings).toHaveLength(1);
  cluster.takeNotifications();
  expect(await notificationsAfter(cluster, report('started', 'h2', 'db', first.instance))).toMatchObject([
    { status: 'placed' },
    { status: 'moving', moves: [{ instance: later.instance, claim: expect.any(String) }] },
  ]);
});
