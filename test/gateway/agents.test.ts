import type { AssignmentsDocument, Result } from '@berth/api';
import { Tokens } from '@berth/base/service';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../packages/client/src/library.ts';
import { host, startGateway } from './gateway.fixture.ts';
import { bootOn, hostWithGpus, poolFor, setStatus } from './recovering-cell.fixture.ts';

const tokenOf = (role: string): string => `a-token-for-tests-${role}`;
const TOKENS = new Tokens(
  ['agent', 'read', 'operator'].map((role) => ({ value: { token: tokenOf(role), role }, where: role })),
);

/** h1 and h2 share a rack and a pool. h3 has neither. */
async function cellAfter(...messages: object[]) {
  const { cluster, call, url } = await startGateway(TOKENS);
  const inRack = (name: string, rack: string): object => ({ ...host(name), topology: { rack } });
  const results: Result[] = [];
  for (const message of [inRack('h1', 'r1'), inRack('h2', 'r1'), inRack('h3', 'r2'), ...poolFor('pool', 'h1', 'h2')])
    await cluster.sendOne(message);
  for (const message of messages) results.push(await cluster.sendOne(message));
  const as = (role: string): RequestInit => ({ headers: { authorization: `Bearer ${tokenOf(role)}` } });
  const listOf = async (name: string, query = '', role = 'agent'): Promise<AssignmentsDocument> =>
    (await call(`/v1/providers/${name}/assignments${query}`, as(role))).body;
  return {
    cluster,
    url,
    listOf,
    historyOf: async (workload: string) => (await call(`/v1/history?workload=${workload}`, as('operator'))).body.items,
    /** The results and notifications so far. */
    told: [...results, ...cluster.takeNotifications()],
    workloadsOn: async (name: string) => (await listOf(name)).assignments.map(({ workload }) => workload),
    report: async (body: object) =>
      (await call('/v1/messages', { ...as('agent'), method: 'POST', body: JSON.stringify(body) })).body,
  };
}
type Cell = Awaited<ReturnType<typeof cellAfter>>;

const URGENT = { priority: 9 };
const APART = { groups: [{ name: 'apart', policy: 'anti-affinity', level: 'rack' }] };
const WHOLE_POOL = { VCPU: 1, DISK_GB: 10 };
const FOR_A_POOL = [bootOn('h1', 'victim', WHOLE_POOL), bootOn('h2', 'new', WHOLE_POOL, URGENT)];

/** In each case the claim c1 is evicted from h1, and the workload is placed on h2. */
const CASES: Record<string, [workload: string, messages: object[]]> = {
  "a boot that takes a victim's pool share": ['new', FOR_A_POOL],
  "a boot that takes a victim's place in a group": [
    'new',
    [bootOn('h1', 'victim', { VCPU: 1 }, APART), bootOn('h2', 'new', { VCPU: 1 }, { ...APART, ...URGENT })],
  ],
  'a move that evicts': [
    'new',
    [
      bootOn('h1', 'victim', { VCPU: 1 }, APART),
      bootOn('h3', 'new', { VCPU: 1 }, { ...APART, ...URGENT, hosts: { except: ['h1'] } }),
      setStatus('h3', 'draining'),
    ],
  ],
  'a victim that restarts on its kept share': [
    'victim',
    [{ type: 'boot', workload: 'victim', resources: WHOLE_POOL }, bootOn('h1', 'new', { VCPU: 8 }, URGENT)],
  ],
};

const STOPPED = { type: 'instance.stopped', provider: 'h1', claim: 'c1' };

const ENDINGS: Record<string, (cell: Cell) => Promise<unknown>> = {
  "the victim's agent polls again": async ({ listOf }) => {
    const { revision } = await listOf('h1');
    await listOf('h1', `?after=${revision}`);
  },
  "the victim's agent reports the stop": ({ report }) => report(STOPPED),
  'the grace period ends': async ({ cluster, workloadsOn }) => {
    await cluster.advance(59);
    expect(await workloadsOn('h2')).toEqual([]);
    await cluster.advance(1);
  },
  "the victim's host is fenced": ({ cluster }) => cluster.sendOne(setStatus('h1', 'fenced')),
};

function placesOnH2(results: readonly Result[]): unknown[] {
  return results.flatMap(({ placements = [], moves = [] }) =>
    [...placements.filter((each) => each.host === 'h2'), ...moves.filter(({ to }) => to === 'h2')].map(
      ({ startsAfter }) => ({ startsAfter }),
    ),
  );
}

describe.for(Object.entries(CASES))('%s', ([, [workload, messages]]) => {
  test.for(Object.entries(ENDINGS))('is kept from its agent until %s', async ([, end]) => {
    const cell = await cellAfter(...messages);
    expect(placesOnH2(cell.told)).toEqual([{ startsAfter: ['c1'] }]);
    const { revision, assignments } = await cell.listOf('h2');
    expect(assignments).toEqual([]);
    await end(cell);
    expect((await cell.listOf('h2', `?after=${revision}`)).assignments).toMatchObject([
      { workload, state: 'starting' },
    ]);
    await cell.cluster.advance(0);
    expect(placesOnH2(cell.cluster.takeNotifications())).toEqual([{ startsAfter: undefined }]);
  });

  test('is in the history once, although its owner is told twice', async () => {
    const { historyOf, report } = await cellAfter(...messages);
    const before = await historyOf(workload);
    await report(STOPPED);
    expect(before).not.toEqual([]);
    expect(await historyOf(workload)).toEqual(before);
  });
});

test('the source of a move that waits for a stop is not told of the move yet', async () => {
  const { listOf, report } = await cellAfter(...(CASES['a move that evicts']?.[1] ?? []));
  expect((await listOf('h3')).assignments.map(({ to }) => to)).toEqual([undefined]);
  await report(STOPPED);
  expect((await listOf('h3')).assignments).toMatchObject([{ state: 'moving', to: 'h2' }]);
});

test("a resize in place grows into a victim's share only when the victim has stopped", async () => {
  const cell = await cellAfter(
    bootOn('h1', 'victim', { VCPU: 1, DISK_GB: 6 }),
    bootOn('h2', 'db', { VCPU: 2, DISK_GB: 4 }, URGENT),
    { type: 'resize', workload: 'db', resources: { VCPU: 1, DISK_GB: 10 } },
    { type: 'instance.started', provider: 'h2', workload: 'db', instance: 0 },
  );
  expect(cell.told[2]?.placements).toMatchObject([{ startsAfter: ['c1'] }]);
  const { revision, assignments } = await cell.listOf('h2');
  expect(assignments).toMatchObject([{ state: 'running', allocations: { h2: { VCPU: 1 }, pool: { DISK_GB: 4 } } }]);
  await cell.report(STOPPED);
  expect((await cell.listOf('h2', `?after=${revision}`)).assignments).toMatchObject([
    { claim: 'c2', allocations: { pool: { DISK_GB: 10 } } },
  ]);
});

test('a restart of placement-state neither ends the wait for a stop nor prolongs it', async () => {
  const { cluster, workloadsOn } = await cellAfter(...FOR_A_POOL);
  await cluster.restart('placement-state', 30);
  expect(await workloadsOn('h2')).toEqual([]);
  await cluster.advance(30);
  expect(await workloadsOn('h2')).toEqual(['new']);
});

test('a stop can be confirmed after a restart of placement-state', async () => {
  const cell = await cellAfter(...FOR_A_POOL);
  await cell.cluster.restart('placement-state');
  await ENDINGS["the victim's agent polls again"]?.(cell);
  expect(await cell.workloadsOn('h2')).toEqual(['new']);
});

test.for(['read', 'operator'])(
  "a first read, an old revision, another host's report and a poll as %s confirm nothing",
  async (role) => {
    const { cluster, listOf, report, workloadsOn } = await cellAfter(...FOR_A_POOL);
    const { revision } = await listOf('h1');
    await listOf('h1', `?after=${revision - 1}`);
    expect((await report({ ...STOPPED, provider: 'h2' })).warnings).toHaveLength(1);
    const reads = vi.spyOn(cluster.view, 'get');
    const poll = listOf('h1', `?after=${revision}`, role);
    await vi.waitUntil(() => reads.mock.calls.length > 0, { interval: 1, timeout: 30_000 });
    await cluster.advance(30);
    expect((await poll).revision).toBe(revision);
    expect(await workloadsOn('h2')).toEqual([]);
  },
);

test('without tokens, a poll confirms stops', async () => {
  const { call, post } = await startGateway();
  await post([host('h1'), host('h2'), ...poolFor('pool', 'h1', 'h2'), ...FOR_A_POOL]);
  const listOf = async (name: string, query = '') => (await call(`/v1/providers/${name}/assignments${query}`)).body;
  await listOf('h1', `?after=${(await listOf('h1')).revision}`);
  expect((await listOf('h2')).assignments).toMatchObject([{ workload: 'new' }]);
});

test('the client confirms a stop only when its caller asks for the next list', async () => {
  const { cluster, url, workloadsOn } = await cellAfter(...FOR_A_POOL);
  const berth = await connect({ url, token: tokenOf('agent') });
  onTestFinished(() => berth.close());
  const lists = berth.assignments('h1')[Symbol.asyncIterator]();
  await lists.next();
  await cluster.advance(1);
  expect(await workloadsOn('h2')).toEqual([]);
  await lists.next();
  expect(await workloadsOn('h2')).toEqual(['new']);
});

test("a newcomer on its victim's own host is listed at once", async () => {
  const { workloadsOn } = await cellAfter(bootOn('h1', 'victim', WHOLE_POOL), bootOn('h1', 'new', WHOLE_POOL, URGENT));
  expect(await workloadsOn('h1')).toEqual(['new']);
});

test('a move within one host has two assignments there, until its new claim id is reported as started', async () => {
  const { listOf, report } = await cellAfter(
    hostWithGpus('h1'),
    bootOn('h1', 'train', { GPU: 1 }),
    setStatus('h1/gpu0', 'draining'),
  );
  const onOld = { claim: 'c1', allocations: { 'h1/gpu0': { GPU: 1 } } };
  const onNew = { claim: 'c2', allocations: { 'h1/gpu1': { GPU: 1 } } };
  const started = { type: 'instance.started', provider: 'h1', workload: 'train', instance: 0 };
  await report({ ...started, claim: 'c1' });
  expect((await listOf('h1')).assignments).toMatchObject([
    { ...onOld, state: 'moving', to: 'h1' },
    { ...onNew, state: 'starting', from: 'h1' },
  ]);
  await report({ ...started, claim: 'c2' });
  expect((await listOf('h1')).assignments).toMatchObject([{ ...onNew, state: 'running' }]);
});
