import { expect, test } from 'vitest';
import { boot, clusterAfter, host, policy, providerOf } from './cluster.fixture.ts';

const CONFLICT = { status: 'refused', reason: { code: 'conflict' } };
const edit = (fields: object, provider = 'h1') => ({ type: 'provider.set', provider, ...fields });

test.each([{ type: 'aggregate.set', aggregate: 'a' }, { type: 'tenant.set', tenant: 't' }, host('h1', 4)])(
  'with ifNew, $type creates once and then refuses',
  async (message) => {
    const cluster = await clusterAfter();
    expect(await cluster.sendOne({ ...message, ifNew: true })).toMatchObject({ status: 'applied' });
    expect(await cluster.sendOne({ ...message, ifNew: true })).toMatchObject(CONFLICT);
    expect(await cluster.sendOne(message)).toMatchObject({ status: 'applied' });
  },
);

test('with ifExists or ifStatus, a change is refused once what it was meant for has changed', async () => {
  const cluster = await clusterAfter(host('h1', 4), host('h2', 4), edit({ status: 'fenced' }));
  for (const subject of [
    { type: 'aggregate.set', aggregate: 'a' },
    { type: 'tenant.set', tenant: 't' },
  ])
    expect(await cluster.sendOne({ ...subject, ifExists: true })).toMatchObject(CONFLICT);
  const disable = { type: 'provider.set', providers: ['h1', 'h2'], status: 'disabled', ifStatus: ['enabled'] };
  expect((await cluster.sendOne(disable)).reason?.message).toBe('h1 is fenced by now, so nothing was changed');
  expect((await providerOf(cluster, 'h2')).status).toBe('enabled');
});

test("an edit changes or removes one field of a class, and says if an aggregate's zone overrides it", async () => {
  const zoned = { type: 'aggregate.set', aggregate: 'a', providers: ['h1'], metadata: { availability_zone: 'b' } };
  const cluster = await clusterAfter(host('h1', 0, { inventory: { VCPU: { total: 8, reserved: 1 } } }), zoned);
  const changes = { inventory: { VCPU: { reserved: null, allocationRatio: 2 } }, topology: { zone: 'c' } };
  expect((await cluster.sendOne(edit(changes))).warnings).toEqual([
    'h1 stays in zone b while it is in the aggregate a',
  ]);
  expect((await providerOf(cluster, 'h1')).inventory.VCPU).toMatchObject({ total: 8, reserved: 0, capacity: 16 });
  expect(await cluster.sendOne(edit({ inventory: { GPU: { reserved: 1 } } }))).toMatchObject(CONFLICT);
});

test('a host that is down stays down and whole when its name is added again, and shows since when', async () => {
  const cluster = await clusterAfter(host('h1', 4, { ttlSeconds: 60 }));
  const { time } = await cluster.sendOne(policy({}));
  await cluster.advance(600);
  await cluster.sendOne(host('h1', 99, { ifNew: true }));
  const downSince = new Date(Date.parse(time) + 60_000).toISOString();
  expect(await providerOf(cluster, 'h1')).toMatchObject({ down: true, downSince, inventory: { VCPU: { total: 4 } } });
  await cluster.sendOne({ type: 'provider.rename', provider: 'h1', to: 'h2' });
  await cluster.advance(600);
  expect((await providerOf(cluster, 'h2')).downSince).toBe(downSince);
  await cluster.sendOne({ type: 'provider.heartbeat', provider: 'h2' });
  expect((await providerOf(cluster, 'h2')).downSince).toBeUndefined();
});

test('an edit of a host changes only what it names, and warns of what it overfills', async () => {
  const inventory = { VCPU: { total: 8, reserved: 1, allocationRatio: 2 }, DISK_GB: 5 };
  const children = [{ provider: 'gpu', inventory: { GPU: 1 }, capabilities: ['gpu:a'] }];
  const more = { inventory, children, capabilities: ['hw:x'], topology: { zone: 'a', rack: 'r1' } };
  const cluster = await clusterAfter(host('h1', 0, more), boot('web', 7));
  const changes = { inventory: { vcpu: 4, DISK_GB: null, MEMORY_MB: 9 }, topology: { rack: null, row: 'x' } };
  expect((await cluster.sendOne(edit(changes))).warnings).toEqual([expect.stringContaining('VCPU')]);
  const edited = await providerOf(cluster, 'h1');
  expect(edited).toMatchObject({ capabilities: ['hw:x'], children: [{ provider: 'gpu', capabilities: ['gpu:a'] }] });
  expect(edited.topology).toEqual({ zone: 'a', row: 'x' });
  expect(Object.keys(edited.inventory)).toEqual(['VCPU', 'MEMORY_MB']);
  expect(edited.inventory.VCPU).toMatchObject({ total: 4, reserved: 1, allocationRatio: 2 });

  expect(await cluster.sendOne(edit({ inventory: { VCPU: 0 }, status: 'disabled' }))).toMatchObject(CONFLICT);
  expect(await cluster.sendOne(edit({ inventory: { GPU: 2 } }, 'gpu'))).toMatchObject(CONFLICT);
  expect((await cluster.sendOne(edit({ topology: {} }, 'h9'))).reason?.code).toBe('unknown-provider');
  expect(await providerOf(cluster, 'h1')).toEqual(edited);
});

test("an edit is refused for a reporter's host, and leaves a file's host to its file", async () => {
  const apply = (owner: string) => ({ type: 'fleet.apply', owner, changes: [host('h2', 4, { ttlSeconds: 60 })] });
  const cluster = await clusterAfter(host('h1', 4, { ttlSeconds: 60 }), apply('files'));
  await cluster.advance(90);
  expect((await cluster.sendOne(edit({ inventory: { VCPU: 8 } }))).reason?.message).toContain('its reporter says');
  for (const VCPU of [8, 9]) await cluster.sendOne(edit({ inventory: { VCPU } }, 'h2'));
  expect(await providerOf(cluster, 'h2')).toMatchObject({ down: true, inventory: { VCPU: { total: 9 } } });
  expect(await cluster.sendOne(apply('another'))).toMatchObject(CONFLICT);
});

test('removing a host that is not a member says so', async () => {
  const members = { type: 'aggregate.set', aggregate: 'a' };
  const cluster = await clusterAfter(host('h1', 4), host('h2', 4), { ...members, providers: ['h1', 'h2'] });
  expect((await cluster.sendOne({ ...members, removeProviders: ['h2', 'H1'] })).warnings).toEqual([
    'H1 is not a member of a, so it was not removed (did you mean h1?)',
  ]);
});

test('the policy warns of a class or a level that no host has, also at the end of a fleet.apply', async () => {
  const cluster = await clusterAfter(host('h1', 4, { topology: { rack: 'r1' } }));
  const settings = policy({ allocationRatios: { vcpu: 2, vcpus: 2 }, topologyLevels: ['rack', 'row'] });
  const warnings = [
    'no provider has the class VCPUS (did you mean VCPU?)',
    'no host has the topology key row, so that level has no effect',
  ];
  expect((await cluster.sendOne(settings)).warnings).toEqual(warnings);
  expect((await cluster.sendOne(policy({ resourceWeights: { GPU: null } }))).warnings).toBeUndefined();
  const changes = [settings, host('h2', 4, { topology: { row: 'x' } })];
  expect((await cluster.sendOne({ type: 'fleet.apply', owner: 'files', changes })).warnings).toEqual([
    expect.stringContaining(warnings[0] as string),
  ]);
});

test("a wait that is resized no longer gives its old size's reason", async () => {
  const cluster = await clusterAfter(host('h1', 4), boot('full', 4), boot('big', 9999, { wait: true }));
  const { status, reason } = await cluster.sendOne({ type: 'resize', workload: 'big', resources: { VCPU: 1 } });
  expect([status, reason?.message]).toEqual(['waiting', 'it has been resized, and is placed once its new size fits']);
});
