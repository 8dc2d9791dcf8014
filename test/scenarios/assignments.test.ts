import { instanceUid } from '@berth/api/instance-uid';
import { startVirtualCluster, type VirtualCluster } from '@berth/simulator';
import { expect, onTestFinished, test, vi } from 'vitest';
import { assignmentsOf, boot, clusterAfter, host, notificationsAfter, policy, setStatus } from './cluster.fixture.ts';

async function uidsOn(cluster: VirtualCluster, name: string): Promise<string[]> {
  return (await assignmentsOf(cluster, name)).assignments.map(({ uid }) => uid);
}

test('an instance keeps its uid through a move and an eviction, and a later one of its name has another', async () => {
  const cluster = await clusterAfter(host('h1', 1), boot('a', 1, { tenant: 't' }), host('h2', 1));
  const uids = [instanceUid({ tenant: 't', workload: 'a', id: 'boot-a', instance: 0 })];
  await cluster.sendOne({ type: 'move', workload: 'a' });
  expect([await uidsOn(cluster, 'h1'), await uidsOn(cluster, 'h2')]).toEqual([uids, uids]);
  await notificationsAfter(cluster, setStatus('h1', 'fenced'), setStatus('h2', 'fenced'), host('h3', 1));
  expect(await uidsOn(cluster, 'h3')).toEqual(uids);
  await notificationsAfter(cluster, { type: 'release', workload: 'a' }, boot('a', 1, { tenant: 't', id: 'later' }));
  expect(await uidsOn(cluster, 'h3')).toEqual([expect.not.stringContaining(String(uids[0]))]);
});

test('the uid of an adopted instance is known beforehand, also where another tenant has the name', async () => {
  const identity = { tenant: 'u', workload: 'a', id: 'adopt-a' };
  const placements = [{ instance: 0, host: 'h2', allocations: { h2: { VCPU: 1 } } }];
  const adopt = { type: 'workload.adopt', ...identity, placements };
  const cluster = await clusterAfter(host('h1', 1), boot('a', 1, { tenant: 't' }), host('h2', 1), adopt);
  expect(await uidsOn(cluster, 'h2')).toEqual([instanceUid({ ...identity, instance: 0 })]);
});

test('a takeover keeps the cell, and a restore changes it but keeps the uids', async () => {
  const cluster = await clusterAfter(host('h1', 1), boot('a', 1));
  const { cell, assignments } = await assignmentsOf(cluster, 'h1');
  await cluster.restart('placement-state');
  expect(await assignmentsOf(cluster, 'h1')).toMatchObject({ cell });
  const restored = await startVirtualCluster({ from: await cluster.snapshot() });
  onTestFinished(() => restored.stop());
  expect(await assignmentsOf(restored, 'h1')).toMatchObject({ cell: expect.not.stringContaining(cell), assignments });
});

test("only a gang has peers, and their list keeps its length when the gang's last instance ends", async () => {
  const gang = boot('train', 2, { count: 3, gang: true });
  const cluster = await clusterAfter(host('h1', 3), host('h2', 2), host('h3', 2), gang, boot('web', 1));
  const hosts = (await cluster.workloads())[0]?.instances.map((each) => each.host) ?? [];
  const peersOn = async (name = ''): Promise<unknown[]> =>
    (await assignmentsOf(cluster, name)).assignments.map(({ peers }) => peers);
  expect(await peersOn('h1')).toEqual([hosts, undefined]);
  await cluster.sendOne({ type: 'instance.finished', provider: hosts[2], workload: 'train', instance: 2 });
  expect((await peersOn(hosts[0]))[0]).toEqual([hosts[0], hosts[1], null]);
});

test('of the policy, only a change of evacuateAfterSeconds gives a host a new revision', async () => {
  const cluster = await clusterAfter(host('h1', 1), policy({ evacuateAfterSeconds: 60 }));
  const before = await assignmentsOf(cluster, 'h1');
  expect(before.evacuateAfterSeconds).toBe(60);
  await cluster.sendOne(policy({ stopGraceSeconds: 5 }));
  expect(await assignmentsOf(cluster, 'h1')).toEqual(before);
  await cluster.sendOne(policy({ evacuateAfterSeconds: null }));
  const after = await assignmentsOf(cluster, 'h1');
  expect(after.evacuateAfterSeconds).toBeUndefined();
  expect(after.revision).toBeGreaterThan(before.revision);
});

test('a view that has missed a change of evacuateAfterSeconds gets the new revisions when it catches up', async () => {
  const cluster = await clusterAfter(host('h1', 1), policy({}));
  const { revision } = await assignmentsOf(cluster, 'h1');
  vi.spyOn(cluster.view, 'write').mockResolvedValueOnce(false);
  await cluster.sendOne(policy({ evacuateAfterSeconds: 60 }));
  await cluster.advance(5);
  expect((await assignmentsOf(cluster, 'h1')).revision).toBeGreaterThan(revision);
});
