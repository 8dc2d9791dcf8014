import { runAtOnce } from '@berth/base';
import { survivalOf } from '@berth/engine';
import { fleetOf, planHosts } from '@berth/simulator';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';
import { boot, clusterAfter, host, notificationsAfter, policy, setStatus } from './cluster.fixture.ts';

const kept = (workload: string, VCPU: number, more: object = {}) =>
  boot(workload, VCPU, { preemptible: false, ...more });
const waitingIn = (workloads) => workloads.flatMap(({ workload, waiting }) => (waiting?.length ? workload : []));

test('a wait for spare room says so, and is placed when a release on a full host mends the plans', async () => {
  const cluster = await clusterAfter(policy({ spare: {} }), host('h1', 4), host('h2', 4), kept('a', 2), kept('b', 2));
  await notificationsAfter(cluster, kept('c', 1, { wait: true }));
  const [wait] = (await cluster.workloads()).find(({ workload }) => workload === 'c').waiting;
  expect((wait.obstacle ?? wait.reason).message).toContain('keeps spare room');
  expect(await notificationsAfter(cluster, { type: 'release', workload: 'a' })).toMatchObject([
    { workload: 'c', status: 'placed' },
  ]);
});

test('the instances of one boot are spread over as many hosts as the spare room needs', async () => {
  const hosts = [host('h1', 8), host('h2', 2), host('h3', 2), host('h4', 2)];
  const cluster = await clusterAfter(policy({ spare: {}, strategy: 'pack' }), ...hosts);
  const near = { near: ['h1'] };
  expect(await cluster.sendOne(kept('seven', 1, { count: 7, ...near }))).toMatchObject({ status: 'refused' });
  expect(await cluster.sendOne(kept('six', 1, { count: 6, ...near }))).toMatchObject({ status: 'placed' });
});

test('a rack that is fenced host by host is survived like one that is fenced at once', async () => {
  const racks = { h1: 'r1', h2: 'r1', h3: 'r2', h4: 'r2' };
  const hosts = Object.entries(racks).map(([name, rack]) => host(name, 6, { topology: { rack } }));
  const near = (name: string) => ({ near: [name] });
  const cluster = await clusterAfter(policy({ spare: { level: 'rack' } }), ...hosts);
  await notificationsAfter(cluster, kept('a', 3, near('h1')), kept('b', 3, near('h1')), kept('c', 6, near('h2')));
  await notificationsAfter(cluster, setStatus('h1', 'fenced'), setStatus('h2', 'fenced'));
  const workloads = await cluster.startAll();
  expect(workloads.map(({ instances }) => instances.length)).toEqual([1, 1, 1]);
});

test('a move that would break the spare room is refused, unless its host is out of service', async () => {
  const ssd = { capabilities: ['storage:ssd'] };
  const cluster = await clusterAfter(policy({ spare: {} }), host('h1', 4, ssd), host('h2', 4), host('h3', 4, ssd));
  const onSsd = { capabilities: { require: ['storage:ssd'] }, near: ['h3'] };
  await notificationsAfter(cluster, kept('a', 4, { near: ['h2'] }), kept('b', 4, onSsd));
  const move = (workload: string) => cluster.sendOne({ type: 'move', workload, to: 'h1', dryRun: true });
  expect(await move('a')).toMatchObject({ reason: { message: expect.stringContaining('keeps spare room') } });
  await notificationsAfter(cluster, setStatus('h2', 'disabled'));
  expect(await move('a')).toMatchObject({ status: 'moving' });
});

test('among too many hosts to plan for each pair, any two may still be lost', async () => {
  const names = Array.from({ length: 120 }, (_, index) => `h${index}`);
  const cluster = await clusterAfter(policy({ spare: { level: 'host', count: 2 } }));
  await cluster.sendTogether(names.map((name, index) => host(name, 8, { topology: { rack: `r${index % 6}` } })));
  const rng = new Rng(1);
  const groups = (index: number) => [
    { name: `g${index % 40}`, policy: 'anti-affinity', level: index % 2 ? 'host' : 'rack' },
  ];
  const boots = Array.from({ length: 400 }, (_, index) =>
    kept(`w${index}`, rng.between(1, 5), index < 120 ? { groups: groups(index) } : {}),
  );
  const results = await cluster.sendTogether(boots);
  const used = results.reduce(
    (sum, { status }, index) => sum + (status === 'placed' ? boots[index].resources.VCPU : 0),
    0,
  );
  expect(used).toBeGreaterThan(0.75 * 120 * 8);
  const before = await cluster.startAll();
  expect(runAtOnce(survivalOf(fleetOf(await cluster.snapshot()), 'host', 2))).toMatchObject({ survives: true });
  const busy = [...new Set(before.flatMap(({ instances }) => instances.map((each) => each.host)))];
  await cluster.sendOne({ type: 'provider.set', providers: rng.shuffle(busy).slice(0, 2), status: 'fenced' });
  expect(waitingIn(await cluster.startAll())).toEqual([]);
});

test('many hosts may be lost from a cell with only twice as many', async () => {
  const hosts = Array.from({ length: 16 }, (_, index) => host(`h${index}`, 4));
  const cluster = await clusterAfter(policy({ spare: { count: 8 } }), ...hosts);
  expect(await cluster.sendOne(kept('a', 4))).toMatchObject({ status: 'placed' });
});

const LATER = { startAt: '2026-01-02T00:00:00Z', durationSeconds: 600 };
const FAST = { capabilities: ['site:fast'] };
const RATHER_FAST = { capabilities: { prefer: ['site:fast'] } };

test('a booking that leaves a silent host leaves the room that its neighbours will need', async () => {
  const hosts = [host('h1', 6, { ...FAST, ttlSeconds: 30 }), host('h2', 4, FAST), host('h3', 2)];
  const cluster = await clusterAfter(policy({ spare: {}, evacuateAfterSeconds: 60 }), ...hosts);
  await notificationsAfter(cluster, kept('a', 4, { near: ['h1'] }), kept('b', 2, { ...LATER, ...RATHER_FAST }));
  await cluster.advance(200);
  expect(await cluster.startAll()).toMatchObject([
    { instances: [{ host: 'h2' }] },
    { waiting: [{ reserved: ['h3'] }] },
  ]);
});

test('a booking of several instances is split as its plan says, and its owner is told only that it is booked', async () => {
  const hosts = [host('h1', 10, { ttlSeconds: 30 }), host('h2', 8, FAST), host('h3', 2)];
  const cluster = await clusterAfter(policy({ spare: {}, evacuateAfterSeconds: 60 }), ...hosts);
  const booking = kept('b', 2, { count: 3, near: ['h1'], ...LATER, ...RATHER_FAST });
  await notificationsAfter(cluster, kept('a', 4, { near: ['h1'] }), booking);
  await cluster.advance(200);
  expect(cluster.takeNotifications().filter(({ workload }) => workload === 'b')).toMatchObject([{ status: 'booked' }]);
  expect(waitingIn(await cluster.startAll())).toEqual(['b']);
});

test.each([
  ['a booking on the same host', [10, 0], { ...LATER, near: ['h1'] }],
  ['the rest of its rack', [6, 4], { near: ['h2'] }],
])('a restart leaves room both for the next restart and for %s', async (_, sizes, last) => {
  const inRack = (rack: string) => ({ topology: { rack } });
  const first = sizes.map((size, index) => host(`h${index + 1}`, size, inRack('r1')));
  const others = [
    host('h3', 4, { ...FAST, ...inRack('r2') }),
    host('h4', 4, inRack('r3')),
    host('h5', 2, inRack('r4')),
  ];
  const cluster = await clusterAfter(policy({ spare: { level: 'rack' } }), ...first, ...others);
  const boots = [kept('a', 2, { near: ['h1'], ...RATHER_FAST }), kept('b', 4, { near: ['h1'] }), kept('c', 4, last)];
  await notificationsAfter(cluster, ...boots, setStatus('h1', 'fenced'), setStatus('h2', 'fenced'));
  const hostsOf = ({ instances, waiting }) => waiting?.[0]?.reserved ?? instances.map((each) => each.host);
  expect((await cluster.startAll()).flatMap(hostsOf).sort()).toEqual(['h3', 'h4', 'h5']);
});

test('a resize that must move passes over a host on which it would break the spare room', async () => {
  const hosts = [host('h1', 2), host('h2', 4, FAST), host('h3', 4), host('h4', 4)];
  const cluster = await clusterAfter(policy({ spare: {} }), ...hosts);
  const bound = { hosts: { only: ['h2', 'h3'] }, near: ['h3'] };
  await notificationsAfter(cluster, kept('a', 2, { near: ['h1'], ...RATHER_FAST }), kept('b', 4, bound), host('h5', 4));
  await cluster.startAll();
  const result = await cluster.sendOne({ type: 'resize', workload: 'a', resources: { VCPU: 4 } });
  expect(result).toMatchObject({ status: 'moving', moves: [{ to: expect.stringMatching(/h[45]/) }] });
});

test('a host that has changed its class while in use is no spare room until it is vacant', async () => {
  const cluster = await clusterAfter(host('h1', 4), { type: 'provider.inventory', provider: 'h2', baremetal: 'gold' });
  const metal = { type: 'boot', workload: 'metal', resources: { CUSTOM_GOLD: 1 }, preemptible: false };
  await notificationsAfter(cluster, metal, host('h2', 4), policy({ spare: {} }));
  expect(await cluster.sendOne(kept('a', 4))).toMatchObject({ status: 'refused' });
  await cluster.sendOne({ type: 'release', workload: 'metal' });
  expect(await cluster.sendOne(kept('b', 4))).toMatchObject({ status: 'placed' });
});

test('a level that no host has gets a warning', async () => {
  const cluster = await clusterAfter(host('h1', 4, { topology: { rack: 'r1' } }));
  expect((await cluster.sendOne(policy({ spare: { level: 'racks' } }))).warnings).toEqual([
    expect.stringMatching(/no host has the topology key racks.*did you mean rack/),
  ]);
  expect((await cluster.sendOne(policy({ spare: { level: 'rack' } }))).warnings).toBeUndefined();
});

test('a plan to survive a zone adds a zone to a cell that has only one', async () => {
  const hosts = ['h1', 'h2'].map((name) => host(name, 4, { topology: { zone: 'a' } }));
  const cluster = await clusterAfter(...hosts, kept('a', 4, { count: 2 }));
  const request = { like: 'h1', demand: [], survive: { level: 'zone', count: 1 }, max: 8 };
  expect(await planHosts(await cluster.snapshot(), request)).toMatchObject({
    hosts: 2,
    domains: [{ topology: { zone: 'new-1' }, hosts: 2 }],
  });
});
