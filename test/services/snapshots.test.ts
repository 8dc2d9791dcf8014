import { runUntilFirstExit } from '@berth/base';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import { LedgerFollower, type StateStore } from '@berth/state';
import type { LogSlice } from '@berth/transport';
import { expect, onTestFinished, test, vi } from 'vitest';
import { entitiesOf } from '../../packages/state/src/ledger/entities.fixture.ts';

const host = (provider: string) => ({ type: 'provider.inventory', provider, inventory: { VCPU: 100 } });
const boot = (workload: string, fields = {}) => ({ type: 'boot', workload, resources: { VCPU: 1 }, ...fields });

/** A cell with a snapshot, and with a release in the tail that follows it. */
async function cellWithSnapshot(): Promise<VirtualCluster> {
  const cluster = await startVirtualCluster({ snapshotAfterRecords: 100 });
  onTestFinished(() => cluster.stop());
  await cluster.sendTogether([host('h1'), host('h2'), { type: 'aggregate.set', aggregate: 'a', providers: ['h1'] }]);
  await cluster.sendTogether([
    boot('apart', {
      id: 'first',
      count: 2,
      groups: [{ name: 'g', policy: 'anti-affinity' }],
      spec: { serial: 2n ** 60n },
    }),
    boot('waits', { resources: { VCPU: 100 }, wait: true }),
    ...Array.from({ length: 60 }, (_, index) => boot(`w${index}`, { hosts: { only: ['h1'] } })),
  ]);
  await cluster.sendOne({ type: 'move', workload: 'w1' });
  await cluster.sendOne({ type: 'release', workload: 'w0' });
  return cluster;
}

async function load(cluster: VirtualCluster, fromSnapshot: boolean): Promise<StateStore> {
  const { log, context } = cluster;
  const loading = (async () => {
    const follower = fromSnapshot ? await LedgerFollower.start(log, context, {}) : new LedgerFollower(log, context);
    await runUntilFirstExit(context, [(inner) => follower.follow(inner, 1000), (inner) => follower.catchUp(inner)]);
    return follower.state;
  })();
  await cluster.advance(0);
  return loading;
}

const contentOf = (state: StateStore) => [
  entitiesOf(state),
  ['h1', 'h2'].map((name) => state.fleet.provider(name)).map((each) => [[...each.used], each.instances.size]),
];

test('a snapshot and the tail give the same state as the whole ledger', async () => {
  const cluster = await cellWithSnapshot();
  const state = await load(cluster, true);
  expect([state.commit.snapshot, state.unusableSnapshot]).toEqual([expect.any(Object), undefined]);
  expect(contentOf(state)).toEqual(contentOf(await load(cluster, false)));
});

test('services that start from a snapshot keep its groups and its request ids', async () => {
  const cluster = await cellWithSnapshot();
  await cluster.restart('placement-state');
  await cluster.restart('scheduler');
  expect(await cluster.sendOne(boot('third', { groups: [{ name: 'g', policy: 'anti-affinity' }] }))).toMatchObject({
    status: 'refused',
  });
  expect(await cluster.sendOne({ type: 'release', workload: 'apart', id: 'first' })).toMatchObject({
    reason: { code: 'conflict' },
  });
});

const flipped = (value: Buffer) => Buffer.from(value.toString('latin1').replace('w17', 'x17'), 'latin1');

test.for<[string, string, (records: LogSlice['records']) => LogSlice['records']]>([
  ['has expired', 'snapshots', () => []],
  ['has lost a record', 'snapshots', (records) => records.slice(1)],
  ['has been changed', 'snapshots', (records) => records.map((each) => ({ ...each, value: flipped(each.value) }))],
  // Compaction drops a key's older records first, and later its tombstone.
  ['is older than a dropped tombstone', 'ledger', (records) => records.filter(({ key }) => !key.includes('"w0"'))],
])('a snapshot that %s is not used', async ([, topic, damage]) => {
  const cluster = await cellWithSnapshot();
  const expected = contentOf(await load(cluster, false));
  const open = cluster.log.reader.bind(cluster.log);
  vi.spyOn(cluster.log, 'reader').mockImplementation(() => {
    const reader = open();
    const damaged = (slice: LogSlice) => (slice.topic === topic ? { ...slice, records: damage(slice.records) } : slice);
    return { poll: async (...request) => (await reader.poll(...request)).map(damaged), close: () => reader.close() };
  });
  const state = await load(cluster, true);
  expect(state.unusableSnapshot).toBeDefined();
  expect(contentOf(state)).toEqual(expected);
});
