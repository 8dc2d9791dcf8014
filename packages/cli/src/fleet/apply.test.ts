import { expect, onTestFinished, test } from 'vitest';
import { type Files, host, cellWith as startCell } from './cell.fixture.ts';
import { commandsOf, type Preview, subjectOf } from './preview.ts';
import { describeRemark } from './preview-lines.ts';
import { fleetYaml } from './write-files.ts';

async function cellWith(...messages: object[]): ReturnType<typeof startCell> {
  const cell = await startCell(...messages);
  onTestFinished(() => cell.cluster.stop());
  return cell;
}

const boot = (workload: string, fields: object = {}): object => ({
  type: 'boot',
  workload,
  resources: { VCPU: 4 },
  ...fields,
});
const aggregate = (name: string, fields: object = {}): object => ({
  type: 'aggregate.set',
  aggregate: name,
  ...fields,
});
const tenant = (name: string, fields: object = {}): object => ({ type: 'tenant.set', tenant: name, ...fields });
const policy = (settings: object): object => ({ type: 'policy.set', policy: settings });
const setting = (provider: string, fields: object): object => ({ type: 'provider.set', provider, ...fields });
const actionsOf = ({ changes }: Preview): string[] => changes.map((each) => `${each.action} ${subjectOf(each)}`);

test('a key that the files drop goes back to its default, and a policy that they do not mention stays', async () => {
  const cell = await cellWith();
  const rich = [
    setting('h1', { status: 'disabled', capabilities: ['ops:canary'] }),
    host('h1', { topology: { rack: 'r1' }, capabilities: ['disk:ssd'], inventory: { VCPU: 8, MEMORY_MB: '1G' } }),
    aggregate('a', { providers: ['h1'], metadata: { isolated: true }, capabilities: ['net:fast'] }),
    tenant('t', { weight: 2, limit: { DISK_GB: '1T' } }),
    policy({ strategy: 'pack', costs: { near: 1 } }),
  ];
  await cell.apply({ f: rich });
  const plain = [host('h1'), aggregate('a'), tenant('t')];
  await cell.apply({ f: plain });
  const fleet = await cell.fleet();
  expect(fleet.provider('h1')).toMatchObject({ hasCondition: false, capabilityRecords: [], aggregates: [] });
  expect(fleet.hosts.get('h1')?.topology.size).toBe(0);
  expect(fleet.aggregates.get('a')?.entity).toMatchObject({ metadata: {}, capabilities: [] });
  expect(fleet.tenants.find('t')?.limit.size).toBe(0);
  expect(fleet.policy.strategy).toBe('pack');
  await cell.apply({ f: [...plain, policy({ costs: { load: 1 } })] });
  expect((await cell.fleet()).settings).toEqual({ costs: { load: 1 } });
});

test("a drain, a fence, a hand's status and a reporter's inventory are left alone", async () => {
  const reported = host('live', {
    ttlSeconds: 90,
    children: [{ provider: 'live/gpu0', inventory: { GPU_MILLI: 1000 } }],
  });
  const statuses = { h1: 'draining', h2: 'fenced', h3: 'disabled' };
  const cell = await cellWith(
    reported,
    ...Object.entries(statuses).flatMap(([name, status]) => [host(name), setting(name, { status })]),
  );
  const files = {
    f: [host('h3'), setting('h1', { status: 'enabled' }), setting('h2', { status: 'disabled' })],
    'f.csv': 'name,cpus,aggregates\nlive,2,general\n',
  };
  const preview = await cell.apply(files, { prune: true, adopt: true });
  expect(preview.warnings.map(describeRemark)).toEqual([
    'f.csv:2: provider live: inventory.VCPU is left as it is, as its reporter says what it has',
    'f:2: provider h1: status is left as it is, as it is draining',
    'f:3: provider h2: status is left as it is, as it is fenced',
  ]);
  const fleet = await cell.fleet();
  expect(Object.keys(statuses).map((name) => fleet.provider(name)?.condition.status)).toEqual(Object.values(statuses));
  expect(fleet.hosts.get('live')).toMatchObject({
    report: { ttlSeconds: 90, inventory: { VCPU: { total: 8 } }, children: [{ provider: 'live/gpu0' }] },
    aggregates: new Set(['general']),
  });
  expect((await cell.diff(files)).changes).toEqual([]);
});

test('a host that a failed maintenance has disabled is neither enabled, pruned nor exported as disabled', async () => {
  const cell = await cellWith();
  const files = { f: [host('h0'), host('h1'), setting('h1', { status: 'enabled' })] };
  await cell.apply(files);
  for (const [status, step] of Object.entries({ draining: 'draining', disabled: 'failed' }))
    await cell.cluster.sendOne(setting('h1', { status, maintenance: { run: 'r', step } }));
  for (const each of [files, { f: [host('h0')] }])
    expect(await cell.diff(each, { prune: true })).toMatchObject({
      changes: [],
      warnings: [{ message: expect.stringContaining('"berth maintain" has not finished') }],
    });
  expect(fleetYaml(await cell.fleet())).not.toContain('disabled');
});

test("a file gives a status its reason and a host its machine, but doesn't undo an accepted one", async () => {
  const cell = await cellWith(host('h1'));
  const sheet = (cpus: number, reason: string): Files => ({
    'f.csv': `name,cpus,status,reason,machine id\nh1,${cpus},disabled,${reason},old\n`,
  });
  await cell.apply(sheet(8, 'bad fan'));
  expect((await cell.fleet()).provider('h1')?.report?.machineId).toBe('old');
  expect((await cell.diff(sheet(8, 'bad fan'))).changes).toEqual([]);
  await cell.cluster.sendOne(setting('h1', { machineId: 'new' }));
  const { warnings } = await cell.apply(sheet(16, 'bad disk'));
  expect(warnings.map(describeRemark).join()).toMatch('machineId is left as it is, as it is the machine new');
  expect((await cell.fleet()).provider('h1')).toMatchObject({
    report: { machineId: 'new', inventory: { VCPU: { total: 16 } } },
    condition: { status: 'disabled', order: { reason: 'bad disk' } },
  });
});

test.each([{ fromReporter: true }, { machineId: 'm' }])('a report with %j is not replaced or pruned', async (mark) => {
  const cell = await cellWith();
  await cell.apply({ f: [host('h0'), host('h1')] });
  await cell.cluster.sendOne(host('h1', mark));
  for (const f of [[host('h0'), host('h1', { inventory: { VCPU: 2 } })], [host('h0')]])
    expect((await cell.diff({ f }, { prune: true, adopt: true })).changes).toEqual([]);
});

test('a renamed host keeps its owner, and files with its old name get a warning', async () => {
  const cell = await cellWith();
  const named = (name: string): Files => ({
    'f.csv': `name,cpus,gpus,status,operator capabilities,aggregates\nh0,1,,,,a\n${name},8,2,disabled,ops:x,a\n`,
  });
  await cell.apply(named('old'));
  await cell.cluster.sendOne({ type: 'provider.rename', provider: 'old', to: 'new' });
  expect(await cell.diff(named('new'), { prune: true })).toMatchObject({ changes: [], warnings: [] });
  const stale = await cell.diff(named('old'), { prune: true });
  expect(actionsOf(stale)).toContain('remove provider new');
  expect(stale.warnings.map(describeRemark).join()).toMatch('f.csv:3: provider old is new, and like new');
});

test('two racks whose names differ only in letter case get a warning', async () => {
  const { warnings } = await (await cellWith()).diff({ 'f.csv': 'name,cpus,rack\nh1,8,a1\nh2,8,A1\nh3,8,a2\n' });
  expect(warnings.map(describeRemark)).toEqual(['f.csv:3: rack A1 counts as another than rack a1, at f.csv:2']);
});

test('it is harm to drop a GPU or a class that is in use', async () => {
  const cell = await cellWith();
  const sheet = (row: string): Files => ({ 'f.csv': `name,cpus,memory,gpus\nh1,${row}\n` });
  await cell.apply(sheet('8,8G,1'));
  await cell.cluster.sendOne(boot('w', { resources: { MEMORY_MB: 1024, GPU_MILLI: 500 } }));
  for (const row of ['8,8G,0', '8,,1'])
    expect((await cell.diff(sheet(row))).harms).toMatchObject([{ kind: 'capacity' }]);
});

test('the parts of spare, and autoRebalance, go back to their defaults when the files drop them', async () => {
  const cell = await cellWith();
  for (const settings of [{ spare: { level: 'rack', count: 2 }, autoRebalance: true }, { spare: { count: 2 } }, {}]) {
    await cell.apply({ f: [policy(settings)] });
    expect((await cell.fleet()).settings).toEqual(settings);
  }
  await cell.apply({ f: [policy({ strategy: 'pack' })] });
  const { warnings } = await cell.diff({ f: [host('h1')] }, { prune: true });
  expect(warnings.map(describeRemark).join()).toMatch('the policy stays');
});

test('a host with a timeout from a file goes down without heartbeats, and is up once the file drops it', async () => {
  const cell = await cellWith(host('h1'));
  await cell.apply({ f: [host('h1', { ttlSeconds: 5 })] });
  await cell.cluster.advance(10);
  expect((await cell.fleet()).provider('h1')?.condition.down).toBe(true);
  await cell.apply({ f: [host('h1')] });
  expect((await cell.fleet()).provider('h1')?.condition.down).toBeUndefined();
});

test('every error has its line, whether the files or the cell show it', async () => {
  const cell = await cellWith(host('h1', { children: [{ provider: 'gpu' }] }));
  const lines: Array<[object, RegExp?]> = [
    [host('h2')],
    [host('h2'), /provider h2 is defined twice: here, and at f:1/],
    [boot('web'), /a boot is not part of a fleet/],
    [host('h3', { children: [{ provider: 'gpu' }] }), /gpu is already part of h1/],
    [host('h4', { inventory: { MEMORY_MB: '12X' } }), /"12X" must be a size/],
    [aggregate('a', { providers: ['h9'] }), /h9 is neither in the cell nor in the files/],
    [aggregate('b', { metadata: { isolated: 'maybe' } }), /"maybe" is not true or false/],
    [aggregate('B', { addProviders: ['h2'] }), /spelt almost like b/],
    [tenant('x', { parent: 'y' })],
    [tenant('y', { parent: 'x' }), /its own ancestor/],
    [tenant('z', { parent: 'nobody' }), /no tenant named nobody/],
    [policy({ solver: 'fast' }), /fast is not built in/],
    [setting('h1', { status: 'fenced' }), /must be enabled or disabled/],
    [tenant('q', { quota: { cpus: 8 } }), /quota.cpus: that class is called VCPU/],
    [{ hosts: [{ name: 'h5' }] }, /a file is a list of messages/],
    [{ provider: 'h6', inventory: { DISK_GB: '1.92T' }, machineId: 'm' }],
    [host('h7', { machineId: 'm' }), /h6/],
  ];
  const { errors } = await cell.diff({ f: lines.map(([message]) => message) });
  const expected = lines.flatMap(([, cause], index) =>
    cause ? [[`f:${index + 1}`, expect.stringMatching(cause)]] : [],
  );
  expect(Object.fromEntries(errors.map(({ where, message }) => [where, message]))).toEqual(
    Object.fromEntries(expected),
  );
});

test('a prune removes only what the owner made and nothing uses, also after a restart', async () => {
  const cell = await cellWith(host('hand'), tenant('by-hand'));
  const kept = [host('h0')];
  const dropped = [
    ...['busy', 'booked', 'idle', 'taken-over', 'hand'].map((name) => host(name, { inventory: { VCPU: 4 } })),
    ...[aggregate('selected', { providers: ['busy'] }), aggregate('unused')],
    ...[tenant('parent'), tenant('working', { parent: 'parent' }), tenant('top'), tenant('leaf', { parent: 'top' })],
  ];
  await cell.apply({ f: [...kept, ...dropped] });
  await cell.apply({ f: [host('theirs')] }, { owner: 'ml' });
  await cell.cluster.sendTogether([
    host('taken-over', { ttlSeconds: 90 }),
    boot('web', { tenant: 'working', aggregates: { require: ['selected'] } }),
    boot('later', { hosts: { only: ['booked'] }, startAt: '2026-02-01T00:00:00Z', durationSeconds: 60 }),
  ]);
  await cell.cluster.restart('placement-state');
  expect(actionsOf(await cell.diff({ f: kept }))).toEqual([]);
  const preview = await cell.apply({ f: kept }, { prune: true });
  expect(actionsOf(preview).sort()).toEqual([
    'remove aggregate unused',
    'remove provider idle',
    'remove tenant leaf',
    'remove tenant top',
  ]);
  expect([...(await cell.fleet()).hosts.keys()].sort()).toEqual([
    'booked',
    'busy',
    'h0',
    'hand',
    'taken-over',
    'theirs',
  ]);
});

test("one owner can't change what another made, unless it adopts it", async () => {
  const cell = await cellWith();
  await cell.apply({ f: [host('h1')] }, { owner: 'ml' });
  const larger = { f: [host('h1', { inventory: { VCPU: 16 } })] };
  await expect(cell.apply(larger)).rejects.toThrow('f:1: provider h1: it belongs to the owner ml');
  await cell.apply(larger, { adopt: true });
  expect((await cell.fleet()).hosts.get('h1')?.report.owner).toBe('default');
});

test("a prune is harm if a file is empty, is another team's, or seems cut short", async () => {
  const cell = await cellWith();
  const hosts = Array.from({ length: 30 }, (_, index) => host(`h${index}`));
  await cell.apply({ f: hosts });
  const harmOf = async (files: Files): Promise<string> =>
    (await cell.diff(files, { prune: true })).harms.map(describeRemark).join();
  expect(await harmOf({ f: hosts.slice(1), g: '[]' })).toMatch('g defines nothing');
  expect(await harmOf({ f: [host('other')] })).toMatch('--owner');
  expect(await harmOf({ f: hosts.slice(0, 15) })).toMatch('cut short');
  expect(await harmOf({ f: hosts.slice(1) })).toBe('');
});

test('each kind of harm shows once, and not again when it has been done', async () => {
  const cell = await cellWith();
  const inRack = (name: string, rack: string, fields: object = {}): object =>
    host(name, { topology: { rack }, capabilities: ['disk:ssd'], ...fields });
  const spare = { level: 'host', count: 1 };
  await cell.apply({ f: [inRack('h1', 'r1'), inRack('h2', 'r2'), inRack('h3', 'r3'), policy({ spare })] });
  const groups = [{ name: 'g', policy: 'anti-affinity', level: 'rack' }];
  await cell.cluster.sendOne(
    boot('web', { count: 2, tenant: 't', preemptible: false, groups, capabilities: { require: ['disk:ssd'] } }),
  );
  const [first, second] = (await cell.cluster.workloads()).flatMap(({ instances }) =>
    instances.map((each) => each.host),
  ) as [string, string];
  const third = ['h1', 'h2', 'h3'].find((name) => name !== first && name !== second) as string;
  const worse = [
    inRack(first, 'r1', { inventory: { VCPU: 2 } }),
    inRack(second, 'r1', { capabilities: [] }),
    setting(third, { status: 'disabled' }),
    tenant('t', { limit: { VCPU: 4 } }),
  ];
  const { harms } = await cell.diff({ f: [...worse, policy({ spare, overCapacity: 'shed' })] });
  expect(harms.map(({ kind }) => kind).sort()).toEqual(['capacity', 'constraint', 'group', 'limit', 'shed', 'spare']);
  await cell.apply({ f: worse });
  expect((await cell.diff({ f: [...worse, tenant('u')] })).harms).toEqual([]);
});

test('it is harm if a booked host shrinks below the booking', async () => {
  const cell = await cellWith(host('h1'), boot('later', { startAt: '2026-02-01T00:00:00Z', durationSeconds: 60 }));
  const harmsAt = async (VCPU: number): Promise<unknown> =>
    (await cell.diff({ f: [host('h1', { inventory: { VCPU } })] })).harms;
  expect(await harmsAt(4)).toEqual([]);
  expect(await harmsAt(3)).toEqual([{ kind: 'booking', message: 'the booking later would lose its room on h1' }]);
});

test('hosts swap zones, tenants swap places and a device changes its host, all in one apply', async () => {
  const cell = await cellWith();
  const fleetOf = (one: string, other: string): object[] => [
    ...[host(other), host(one, { children: [{ provider: 'gpu' }] })].reverse(),
    aggregate('east', { providers: [one], metadata: { availability_zone: 'e' } }),
    aggregate('west', { providers: [other], metadata: { availability_zone: 'w' } }),
    ...[tenant(one, { parent: other }), tenant(other, { parent: 'top' }), tenant('top')],
  ];
  await cell.apply({ f: fleetOf('a', 'b') });
  await cell.apply({ f: fleetOf('b', 'a') });
  expect((await cell.diff({ f: fleetOf('b', 'a') })).changes).toEqual([]);
});

test('a fleet in several parts takes effect with the last, and not at all after a takeover', async () => {
  const cell = await cellWith(boot('waiting', { wait: true }));
  const names = Array.from({ length: 2500 }, (_, index) => `${index}`.padEnd(250, 'x'));
  const files = {
    f: [...names.map((name) => host(name)), aggregate('a', { providers: names, metadata: { isolated: true } })],
  };
  const [first, last, ...others] = commandsOf(await cell.diff(files), { owner: 'default' }, 'lost');
  expect(others).toEqual([]);
  await cell.cluster.sendOne(first);
  await cell.cluster.restart('placement-state');
  expect((await cell.cluster.sendOne(last)).reason?.message).toMatch('part 1 is missing');
  expect((await cell.fleet()).hosts.size).toBe(0);
  await cell.apply(files);
  const { hosts, instanceCount } = await cell.fleet();
  expect([hosts.size, instanceCount]).toEqual([2500, 0]);
});
