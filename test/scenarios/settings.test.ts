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

test('a host that is down stays down and whole when its name is added again, and shows since when', async () => {
  const cluster = await clusterAfter(host('h1', 4, { ttlSeconds: 60 }));
  const { time } = await cluster.sendOne(policy({}));
  await cluster.advance(600);
  await cluster.sendOne(host('h1', 99, { ifNew: true }));
  const downSince = new Date(Date.parse(time) + 60_000).toISOString();
  expect(await providerOf(cluster, 'h1')).toMatchObject({ down: true, downSince, inventory: { VCPU: { total: 4 } } });
  await cluster.sendOne({ type: 'provider.heartbeat', provider: 'h1' });
  expect((await providerOf(cluster, 'h1')).downSince).toBeUndefined();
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
