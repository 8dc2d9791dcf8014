import { expect, test } from 'vitest';
import { boot, host, startGateway } from './gateway.fixture.ts';

test("a drain's reason, sender and deadline outlast a takeover and a rename, and are exported", async () => {
  const { cluster, call, url } = await startGateway();
  const order = { status: 'draining', reason: 'new disks', by: 'ann' };
  for (const message of [host('h0'), { ...boot('web'), movable: false }]) await cluster.sendOne(message);
  const { time } = await cluster.sendOne({ type: 'provider.set', provider: 'h0', ...order, deadlineSeconds: 60 });
  await cluster.advance(20);
  await cluster.sendOne({ type: 'provider.rename', provider: 'h0', to: 'h1' });
  await cluster.restart('placement-state');
  const deadline = new Date(Date.parse(time) + 60_000).toISOString();
  expect((await call('/v1/providers/h1')).body).toMatchObject({ ...order, since: time, drain: { deadline } });
  expect(await (await fetch(`${url}/v1/export`)).text()).toContain('"reason":"new disks","deadlineSeconds":40');

  await cluster.advance(40);
  expect((await call('/v1/history?workload=web&order=newest')).body.items[0]).toMatchObject({
    type: 'evicted',
    time: deadline,
    by: 'ann',
    cause: { type: 'drain', provider: 'h1' },
  });
  await cluster.sendOne({ type: 'provider.set', provider: 'h1', status: 'enabled' });
  expect((await call('/v1/providers/h1')).body).not.toHaveProperty('reason');
});

test("a host under maintenance awaits a later report of its own machine, and the run's progress makes no events", async () => {
  const { cluster, call } = await startGateway();
  const set = (step: string, status?: string) =>
    cluster.sendOne({ type: 'provider.set', provider: 'h1', status, maintenance: { run: 'patch', step } });
  const progress = async () => (await call('/v1/providers/h1')).body.maintenance;
  await cluster.sendOne({ ...host('h1'), machineId: 'm1', ttlSeconds: 90 });
  await set('draining', 'draining');
  await set('checking');
  // The first may be its last before a reboot.
  await cluster.sendOne({ type: 'provider.heartbeat', provider: 'h1', machineId: 'm1' });
  await cluster.advance(30);
  await cluster.sendOne({ type: 'provider.heartbeat', provider: 'h1', machineId: 'm2' });
  expect(await progress()).toEqual({ run: 'patch', step: 'checking', awaitsReport: true });
  await cluster.sendOne({ type: 'provider.heartbeat', provider: 'h1', machineId: 'm1' });
  await set('checking');
  expect(await progress()).toEqual({ run: 'patch', step: 'checking' });
  expect((await call('/v1/history')).body.items).toMatchObject(
    ['provider.added', 'provider.set', 'provider.drained'].map((type) => ({ type })),
  );
});

test('a host that reboots twice under maintenance is well at its next report, and is not flapping', async () => {
  const { cluster, call } = await startGateway();
  const inventory = { ...host('h1'), ttlSeconds: 90 };
  await cluster.sendOne(inventory);
  for (const step of ['draining', 'checking']) {
    const maintenance = { run: 'firmware', step, settleSeconds: 600 };
    await cluster.sendOne({ type: 'provider.set', provider: 'h1', status: 'draining', maintenance });
    await cluster.advance(100);
    await cluster.sendOne(inventory);
  }
  const { maintenance, flappingUntil } = (await call('/v1/providers/h1')).body;
  expect([maintenance, flappingUntil]).toEqual([{ run: 'firmware', step: 'checking' }, undefined]);
});

test("the explanation blames a group's budget only if the group would otherwise fit", async () => {
  const { cluster, call } = await startGateway();
  const groups = [{ name: 'g', policy: 'affinity', maxMoving: 1 }];
  for (const message of [host('h1'), { ...boot('web'), count: 2, groups }]) await cluster.sendOne(message);
  await cluster.sendOne({ type: 'provider.set', provider: 'h1', status: 'draining' });
  await cluster.startAll();
  const reason = async () => (await call('/v1/workloads/web/explanation')).body.reason;
  expect(await reason()).not.toMatchObject({ code: 'move-budget' });
  await cluster.sendOne(host('h2'));
  expect(await reason()).toMatchObject({ code: 'move-budget' });
});
