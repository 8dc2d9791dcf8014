import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { boot, host } from '../gateway/gateway.fixture.ts';
import { OWNER, startPlacementApi } from './placement-api.fixture.ts';

const DISABLED = 'COMPUTE_STATUS_DISABLED';

/** A cell with OpenStack's host `nova-1`, of 4 VCPU, and a consumer of 3. */
async function startWithConsumer() {
  const cell = await startPlacementApi();
  const [uuid, consumer] = [await cell.addProvider('nova-1', { VCPU: 4 }), randomUUID()];
  expect((await cell.allocate({ [uuid]: { VCPU: 3 } }, consumer)).status).toBe(204);
  const send = (message: object) => cell.cluster.sendOne(message);
  const read = (part = '') => cell.ok('GET', `/resource_providers/${uuid}${part}`);
  const workload = async () => (await cell.call(`/v1/workloads/${consumer}`)).body;
  return { ...cell, uuid, consumer, send, read, workload };
}

it("shows a consumer as a workload of its project, in its host's use and in the history", async () => {
  const { call, ok, consumer, workload } = await startWithConsumer();
  expect(await workload()).toMatchObject({
    managedBy: 'openstack',
    tenant: OWNER.project_id,
    instances: [{ host: 'nova-1', state: 'running', allocations: { 'nova-1': { VCPU: 3 } } }],
  });
  expect((await call('/v1/providers/nova-1')).body.inventory.VCPU.used).toBe(3);
  await ok('DELETE', `/allocations/${consumer}`);
  const events = async () => (await call('/v1/history?provider=nova-1')).body.items;
  await expect.poll(events).toMatchObject([
    { type: 'provider.added', by: 'admin' },
    { type: 'provider.inventory', asked: { inventory: { VCPU: { total: 4 } } } },
    { type: 'placed', workload: consumer, tenant: OWNER.project_id, by: 'admin', places: [{ host: 'nova-1' }] },
    { type: 'released', workload: consumer, by: 'admin' },
  ]);
});

it("shares a host's capacity between claims and boots, and keeps the boots out of the consumers", async () => {
  const { send, allocate, read, uuid, consumer } = await startWithConsumer();
  expect((await send(boot('a'))).status).toBe('placed');
  expect((await send({ ...boot('b'), priority: 100 })).evicts).toMatchObject([{ workload: 'a' }]);
  expect((await send({ ...boot('c'), resources: { VCPU: 2 }, priority: 1000 })).status).toBe('refused');
  expect((await allocate({ [uuid]: { VCPU: 1 } })).status).toBe(409);
  expect((await read('/usages')).usages).toEqual({ VCPU: 4 });
  expect(Object.keys((await read('/allocations')).allocations)).toEqual([consumer]);
});

it('keeps claims out of booked room', async () => {
  const { send, allocate, uuid, context } = await startWithConsumer();
  const startAt = new Date(context.clock.now() + 3_600_000).toISOString();
  expect((await send({ ...boot('later'), startAt, durationSeconds: 60 })).status).toBe('booked');
  expect((await allocate({ [uuid]: { VCPU: 1 } })).status).toBe(409);
});

it('accepts only as many concurrent claims and boots as fit', async () => {
  const { addProvider, allocate, post, ok } = await startPlacementApi();
  const uuid = await addProvider('nova-1', { VCPU: 10 });
  const accepted = await Promise.all(
    Array.from({ length: 40 }, async (_, index) =>
      index % 4 === 0
        ? (await post(boot(`w${index}`))).body.status === 'placed'
        : (await allocate({ [uuid]: { VCPU: 1 } })).status === 204,
    ),
  );
  expect(accepted.filter(Boolean)).toHaveLength(10);
  expect((await ok('GET', `/resource_providers/${uuid}/usages`)).usages).toEqual({ VCPU: 10 });
});

it('accepts one of several concurrent writes with the same generation', async () => {
  const { api, allocate, read, uuid, consumer } = await startWithConsumer();
  const { generation } = await read();
  const outcomesOf = async (write: (amount: number) => ReturnType<typeof api>) =>
    (await Promise.all([1, 2, 3, 4].map(write))).map(({ body }) => body?.errors?.[0].code ?? 'accepted').sort();
  const expected = ['accepted', ...Array(3).fill('placement.concurrent_update')];
  const setTotal = (amount: number) =>
    api('PUT', `/resource_providers/${uuid}/inventories/VCPU`, {
      total: 10 + amount,
      resource_provider_generation: generation,
    });
  expect(await outcomesOf(setTotal)).toEqual(expected);
  expect(await outcomesOf((amount) => allocate({ [uuid]: { VCPU: amount } }, consumer, 1))).toEqual(expected);
});

it('admits 114 of 100 × 1.15, and leaves the last one to a boot', async () => {
  const { addProvider, set, allocate, cluster } = await startPlacementApi();
  const uuid = await addProvider('nova-1');
  await set(uuid, 'inventories', { VCPU: { total: 100, allocation_ratio: 1.15 } });
  expect((await allocate({ [uuid]: { VCPU: 115 } })).status).toBe(409);
  expect((await allocate({ [uuid]: { VCPU: 114 } })).status).toBe(204);
  expect((await cluster.sendOne(boot('a'))).status).toBe('placed');
});

it.each([
  ['a drain with a deadline', { type: 'provider.set', provider: 'nova-1', status: 'draining', deadlineSeconds: 1 }],
  ['a fence', { type: 'provider.set', provider: 'nova-1', status: 'fenced' }],
  ['a rebalance', { type: 'rebalance', goal: 'pack' }],
  ['shedding', { type: 'policy.set', policy: { overCapacity: 'shed', maxInstancesPerHost: 0 } }],
  ['an evacuation', { type: 'provider.inventory', provider: 'nova-1', ttlSeconds: 5 }],
])('leaves a consumer where it is through %s', async (_, message) => {
  const { send, cluster, workload } = await startWithConsumer();
  await cluster.sendTogether([host('h1'), host('h2'), { type: 'policy.set', policy: { evacuateAfterSeconds: 10 } }]);
  await send({ ...boot('own'), hosts: { only: ['h1'] } });
  const before = await workload();
  expect((await send(message)).status).not.toMatch(/refused|invalid/);
  await cluster.advance(600);
  expect(await workload()).toEqual(before);
});

it("refuses Berth's own requests for a consumer, and ignores agents' reports about it", async () => {
  const { send, call, consumer, workload } = await startWithConsumer();
  await send(host('h1'));
  const before = await workload();
  for (const request of [
    { type: 'release' },
    { type: 'move', to: 'h1' },
    { type: 'resize', resources: { VCPU: 1 } },
    { type: 'update', movable: true },
  ]) {
    const { reason } = await send({ ...request, workload: consumer });
    expect(reason).toEqual({
      code: 'forbidden',
      message: `workload ${consumer} is managed by openstack: change it there`,
    });
  }
  for (const type of ['instance.failed', 'instance.finished'])
    await send({ type, provider: 'nova-1', workload: consumer, instance: 0 });
  expect(await workload()).toEqual(before);
  expect((await call('/v1/providers/nova-1/assignments')).body.assignments).toEqual([]);
});

it('says what a drain waits for, and ends it when OpenStack has moved the consumer', async () => {
  const { send, call, addProvider, allocate, consumer, cluster } = await startWithConsumer();
  const other = await addProvider('nova-2', { VCPU: 4 });
  await send({ type: 'provider.set', id: 'drain', provider: 'nova-1', status: 'draining' });
  await cluster.advance(5);
  expect(JSON.stringify((await call('/v1/providers/nova-1')).body.drain)).toContain('it is managed by openstack');
  await allocate({ [other]: { VCPU: 3 } }, consumer, 1);
  const events = async () => (await call('/v1/history?provider=nova-1&order=newest')).body.items;
  await expect.poll(events).toContainEqual(expect.objectContaining({ type: 'provider.drained' }));
});

it('keeps boots from a host that Nova disables, until Nova enables it', async () => {
  const { send, set, uuid } = await startWithConsumer();
  await set(uuid, 'traits', [DISABLED]);
  expect((await send(boot('a'))).reason?.message).toContain('nova-1 is disabled');
  await set(uuid, 'traits', []);
  expect((await send(boot('b'))).status).toBe('placed');
});

it('shows a host that an operator has disabled as disabled, which Nova can not undo', async () => {
  const { send, set, read, uuid } = await startWithConsumer();
  await send({ type: 'provider.set', provider: 'nova-1', status: 'disabled' });
  for (const traits of [[], [DISABLED], []]) {
    await set(uuid, 'traits', traits);
    expect((await read('/traits')).traits).toEqual([DISABLED]);
  }
  await send({ type: 'provider.set', provider: 'nova-1', status: 'enabled' });
  expect((await read('/traits')).traits).toEqual([]);
});

it("raises the generation when Berth's own messages change a provider, and keeps the UUID through a rename", async () => {
  const { send, set, read, uuid, call } = await startWithConsumer();
  const aggregate = randomUUID();
  for (const message of [
    { type: 'aggregate.set', aggregate, addProviders: ['nova-1'] },
    { type: 'aggregate.set', aggregate: 'fast', addProviders: ['nova-1'] },
    { type: 'provider.set', provider: 'nova-1', status: 'disabled' },
    { type: 'provider.rename', provider: 'nova-1', to: 'renamed' },
  ]) {
    const { generation } = await read();
    await send(message);
    expect((await read()).generation).toBe(generation + 1);
  }
  expect((await read('/aggregates')).aggregates).toEqual([aggregate]);
  await set(uuid, 'aggregates', []);
  expect((await call('/v1/providers/renamed')).body.aggregates).toEqual(['fast']);
});

it("keeps OpenStack's inventory and children when a reporter runs on the same host", async () => {
  const { send, addProvider, read, uuid, call } = await startWithConsumer();
  await addProvider('nova-1_gpu', { VGPU: 2 }, uuid);
  const result = await send({ ...host('nova-1'), ttlSeconds: 30, topology: { rack: 'r1' } });
  expect(result.warnings).toEqual(['its inventory and children were ignored: openstack manages them']);
  expect((await read('/inventories')).inventories.VCPU.total).toBe(4);
  await addProvider('nova-1_nic', {}, uuid);
  const { body } = await call('/v1/providers/nova-1');
  expect(body).toMatchObject({
    topology: { rack: 'r1' },
    children: [{ provider: 'nova-1_gpu' }, { provider: 'nova-1_nic' }],
  });
});

it("shows a reporter's host under a UUID of its own, and takes claims on it but no inventory", async () => {
  const { cluster, ok, api, allocate } = await startPlacementApi();
  await cluster.sendOne({ ...host('h1'), ttlSeconds: 30 });
  const [{ uuid, ...provider }] = (await ok('GET', '/resource_providers')).resource_providers;
  expect(provider).toMatchObject({ name: 'h1', generation: 0 });
  expect((await allocate({ [uuid]: { VCPU: 8 } })).status).toBe(204);
  const { status, body } = await api('POST', `/resource_providers/${uuid}/inventories`, {
    resource_class: 'VGPU',
    total: 1,
  });
  expect([status, body.errors[0].detail]).toEqual([409, expect.stringContaining('comes from a reporter')]);
  await cluster.sendOne({ ...host('h1'), inventory: { VCPU: 9 }, ttlSeconds: 30 });
  expect(await ok('GET', `/resource_providers/${uuid}`)).toMatchObject({ generation: 2 });
});

it('gives a new host another UUID than the renamed one that had its name', async () => {
  const { cluster, ok, allocate } = await startPlacementApi();
  const uuidOf = async (name: string) =>
    (await ok('GET', `/resource_providers?name=${name}`)).resource_providers[0].uuid;
  await cluster.sendOne(host('h1'));
  await allocate({ [await uuidOf('h1')]: { VCPU: 8 } });
  for (const message of [{ type: 'provider.rename', provider: 'h1', to: 'old' }, host('h1')])
    await cluster.sendOne(message);
  expect(await uuidOf('h1')).not.toBe(await uuidOf('old'));
  expect((await allocate({ [await uuidOf('h1')]: { VCPU: 8 } })).status).toBe(204);
});

it('gives a consumer an instance on each of its hosts, and follows providers that change their tree', async () => {
  const { addProvider, set, allocate, ok, uuid, consumer, workload } = await startWithConsumer();
  const [disk, gpu] = [await addProvider('disk', { DISK_GB: 10 }), await addProvider('gpu', { VGPU: 1 })];
  await allocate({ [uuid]: { VCPU: 1 }, [disk]: { DISK_GB: 1 }, [gpu]: { VGPU: 1 } }, consumer, 1);
  const hosts = async () => (await workload()).instances.map(({ host }: { host: string }) => host);
  expect(await hosts()).toEqual(['nova-1', 'disk', 'gpu']);
  await set(disk, 'traits', ['MISC_SHARES_VIA_AGGREGATE']);
  await ok('PUT', `/resource_providers/${gpu}`, { name: 'device', parent_provider_uuid: uuid });
  expect((await workload()).instances).toMatchObject([
    { host: 'nova-1', allocations: { 'nova-1': { VCPU: 1 }, disk: { DISK_GB: 1 }, device: { VGPU: 1 } } },
  ]);
  await allocate({ [disk]: { DISK_GB: 1 } }, consumer, 2);
  expect(await hosts()).toEqual(['disk']);
});

it("changes nothing under Berth's own instances", async () => {
  const { addProvider, send, api, allocate, uuid } = await startWithConsumer();
  const [gpu, name] = [await addProvider('gpu', { VGPU: 1 }, uuid), randomUUID()];
  await send({ ...boot(name), resources: { VGPU: 1 } });
  const path = `/resource_providers/${gpu}`;
  for (const response of [
    await api('PUT', path, { name: 'gpu', parent_provider_uuid: null }),
    await api('DELETE', `${path}/inventories`),
    await api('DELETE', path),
    await allocate({ [uuid]: { VCPU: 1 } }, name),
  ])
    expect(response.status).toBe(409);
  expect((await api('DELETE', `/allocations/${name}`)).status).toBe(404);
});

it('keeps no spare room for a consumer, which Berth would not restart', async () => {
  const { send, call } = await startWithConsumer();
  expect((await call('/v1/survival')).body).toMatchObject({ ownWorkOnly: true, levels: [{ survives: true }] });
  await send({ ...host('h1'), inventory: { VCPU: 1 } });
  await send({ type: 'policy.set', policy: { spare: { level: 'host' } } });
  expect((await send({ ...boot('a'), preemptible: false })).status).toBe('placed');
});

it('refuses a write that has lain unread for longer than its sender waits', async () => {
  const { cluster, call } = await startWithConsumer();
  const workloads = [{ workload: 'late', allocations: { 'nova-1': { VCPU: 1 } } }];
  const command = { type: 'external.apply', id: 'late', managedBy: 'openstack', workloads, timeoutSeconds: 20 };
  await Promise.all([
    cluster.restart('placement-state', 21),
    cluster.log.append([{ topic: 'commands', key: null, value: JSON.stringify(command) }]),
  ]);
  await cluster.advance(10);
  expect(cluster.takeNotifications().at(-1)).toMatchObject({ id: 'late', reason: { code: 'expired' } });
  expect((await call('/v1/workloads/late')).status).toBe(404);
});

it('keeps claims off a bare-metal node until it has been cleaned', async () => {
  const { cluster, ok, allocate } = await startPlacementApi();
  await cluster.sendOne({ type: 'provider.inventory', provider: 'b1', baremetal: 'gold', needsCleaning: true });
  const [{ uuid }] = (await ok('GET', '/resource_providers')).resource_providers;
  const [consumer, amounts] = [randomUUID(), { [uuid]: { CUSTOM_GOLD: 1 } }];
  await allocate(amounts, consumer);
  await ok('DELETE', `/allocations/${consumer}`);
  expect((await allocate(amounts)).status).toBe(409);
  await cluster.sendOne({ type: 'provider.cleaned', provider: 'b1' });
  expect((await allocate(amounts)).status).toBe(204);
});

it("leaves a host open to Nova while Berth's agent on it is silent", async () => {
  const { send, cluster, read, call } = await startWithConsumer();
  await send({ ...host('nova-1'), ttlSeconds: 5 });
  await cluster.advance(60);
  expect((await call('/v1/providers/nova-1')).body.down).toBe(true);
  expect((await read('/traits')).traits).toEqual([]);
});
