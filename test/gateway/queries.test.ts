import { pluginsOf } from '@berth/engine';
import { LedgerFollower } from '@berth/state';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { IDLE_MS } from '../../services/gateway/src/replica/state-replica.ts';
import { boot, host, startGateway } from './gateway.fixture.ts';
import { RECOVERING_CELL, setStatus } from './recovering-cell.fixture.ts';
import { SAMPLE_CELL } from './sample-cell.fixture.ts';

async function startSample() {
  const gateway = await startGateway();
  await gateway.post(SAMPLE_CELL);
  const get = async (path: string) => (await gateway.call(`/v1/${path}`)).body;
  const ask = (shape: unknown) => gateway.call('/v1/capacity', { method: 'POST', body: JSON.stringify(shape) });
  return { ...gateway, get, ask };
}

const nameOf = (item: Record<string, string>) => item.workload ?? item.provider ?? item.aggregate ?? item.capability;

test('the status counts each host once, and adds up hosts, children and pools', async () => {
  const { get } = await startSample();
  expect(await get('status')).toMatchObject({
    cell: 'berth',
    hosts: { total: 3, ready: 2, disabled: 1, down: 0 },
    pools: 1,
    aggregates: 2,
    workloads: 5,
    instances: 3,
    waiting: 2,
    moving: 0,
    resources: {
      VCPU: { capacity: 32, used: 6 },
      GPU: { capacity: 1, used: 1 },
      DISK_GB: { capacity: 100, used: 40 },
    },
  });
});

test('the status counts the broken groups, but not a member that is moving within its domain', async () => {
  const { post, call } = await startGateway();
  const inRack = (name: string, rack: string) => ({ ...host(name), topology: { zone: 'a', rack } });
  const broken = async () => (await call('/v1/status')).body.brokenGroups;
  const groups = [{ name: 'db', policy: 'anti-affinity', level: 'rack' }];
  await post([inRack('h1', 'r1'), inRack('h2', 'r2'), inRack('h3', 'r1')]);
  await post([{ ...boot('db'), count: 2, groups }]);
  await post([{ type: 'move', workload: 'db', instance: 0, to: 'h3' }]);
  expect(await broken()).toEqual({ hard: 0, soft: 0, examples: [] });
  await post([inRack('h2', 'r1')]);
  const examples = ['group db (hard anti-affinity by rack) has 2 members in rack a/r1'];
  expect(await broken()).toEqual({ hard: 1, soft: 0, examples });
  await post([{ type: 'update', workload: 'db', count: 1 }]);
  expect(await broken()).toMatchObject({ hard: 0 });
});

test("the map has the policy's levels that any host has, widest first", async () => {
  const { post, call } = await startGateway();
  await post([{ ...host('h1'), topology: { zone: 'a', row: 'x', rack: 'r1' } }]);
  expect((await call('/v1/map')).body).toMatchObject({ levels: ['zone', 'rack'], hosts: [{ domains: ['a', 'r1'] }] });
  await post([host('h2'), { type: 'policy.set', policy: { topologyLevels: ['rack', 'row', 'hall'] } }]);
  expect((await call('/v1/map')).body).toMatchObject({
    levels: ['row', 'rack'],
    hosts: [{ zone: 'a', rack: 'r1', domains: ['x', 'r1'] }, { domains: [null, null] }],
  });
});

test('the map has a utilization for each class that a host has', async () => {
  const { get } = await startSample();
  expect(await get('map')).toMatchObject({
    classes: ['VCPU', 'GPU'],
    hosts: [
      { provider: 'h1', zone: 'east', rack: 'r1', state: 'ready', instances: 2, use: [0.25, 1] },
      { provider: 'h2', use: [0.25, null] },
      { provider: 'h3', state: 'disabled' },
    ],
  });
});

test("a provider's details say where each capability and limit comes from", async () => {
  const { get } = await startSample();
  const { provider, capabilities, limits, instances } = await get('providers/h1/details');
  expect(provider).toEqual(await get('providers/h1'));
  expect(capabilities).toEqual([
    { provider: 'h1', capability: 'storage:ssd', sources: ['agent', 'aggregate fast', 'operator'] },
    { provider: 'h1/gpu0', capability: 'gpu:model:a100', sources: ['agent'] },
  ]);
  expect(limits.map(Object.values)).toEqual([
    ['h1', 'maxInstances', 3, 'aggregate fast'],
    ['h1', 'maxIoOps', 9, 'policy'],
    ['h1', 'zone', 'east', 'provider'],
    ['h1', 'VCPU ratio', 2, 'aggregate fast'],
    ['h1/gpu0', 'GPU ratio', 1, 'default'],
  ]);
  expect(instances.map(nameOf)).toEqual(['train', 'web']);
  const child = await get('providers/h1%2Fgpu0/details');
  expect(child.provider).toEqual(await get('providers/h1%2Fgpu0'));
  expect(child.instances.map(nameOf)).toEqual(['train']);
});

test('the policy document says which keys the operator has set', async () => {
  const { get } = await startSample();
  const { policy, set } = await get('policy');
  expect([policy.strategy, policy.maxIoOpsPerHost, set]).toEqual(['spread', 9, { maxIoOpsPerHost: 9 }]);
});

describe('a list', () => {
  test.for<[string, string[]]>([
    ['providers?zone=east', ['h1', 'h2']],
    ['providers?zone=east&rack=r2', ['h2']],
    ['providers?aggregate=storage', ['ceph', 'h2']],
    ['providers?capability=GPU:*', ['h1']],
    ['providers?class=disk_gb', ['ceph']],
    ['providers?status=disabled', ['h3']],
    ['providers?down=true', []],
    ['providers?search=H', ['ceph', 'h1', 'h2', 'h3']],
    ['workloads?status=waiting', ['huge', 'urgent']],
    ['workloads?tenant=acme', ['huge', 'web']],
    ['workloads?host=h1', ['train', 'web']],
    ['workloads?host=nowhere', []],
    ['workloads?group=front', ['web']],
    ['waiting?', ['urgent', 'huge']],
    ['waiting?tenant=acme', ['huge']],
    ['aggregates?', ['fast', 'storage']],
    ['aggregates?provider=ceph', ['storage']],
    ['capabilities?', ['gpu:model:a100', 'storage:ssd']],
    ['capabilities?namespace=gpu', ['gpu:model:a100']],
  ])('%s returns %j, in one page or several', async ([path, names]) => {
    const { get } = await startSample();
    expect((await get(path)).items.map(nameOf)).toEqual(names);
    let page = await get(`${path}&limit=1`);
    const paged = [...page.items];
    while (page.next !== null) {
      page = await get(`${path}&limit=1&cursor=${page.next}`);
      paged.push(...page.items);
    }
    expect(paged.map(nameOf)).toEqual(names);
  });

  test('has the same documents with a filter as without', async () => {
    const { get } = await startSample();
    expect(await get('providers?down=false')).toEqual(await get('providers'));
    expect((await get('workloads?search=web')).items).toEqual([await get('workloads/web')]);
  });
});

describe('an explanation', () => {
  test("evaluates a placed instance as if it were not yet placed, and gives each cost's share", async () => {
    const { get } = await startSample();
    const { placed, alternatives } = await get('workloads/web/explanation');
    expect(placed).toMatchObject({ host: 'h1', fits: true, cost: expect.closeTo(2.75) });
    expect(placed.costs).toEqual(
      expect.arrayContaining([
        { name: 'strategy', weight: 1, value: 0.25, share: expect.closeTo(1 / 11) },
        { name: 'scarce', weight: 10, value: 0.25, share: expect.closeTo(10 / 11) },
      ]),
    );
    expect(alternatives).toMatchObject([{ host: 'h2', cost: expect.closeTo(100.5) }]);
  });

  test('lists every constraint that a host fails', async () => {
    const { get } = await startSample();
    expect((await get('workloads/train/explanation?host=h3')).asked).toMatchObject({
      fits: false,
      objections: [
        { rule: 'status', message: 'it needs a host that is up and enabled (h3 is disabled)' },
        { rule: 'resource-classes' },
      ],
    });
  });

  test('gives the current reason why a workload waits', async () => {
    const { get } = await startSample();
    expect(await get('workloads/huge/explanation?host=h2')).toMatchObject({
      status: 'waiting',
      reason: { code: 'no-match' },
      asked: { objections: [{ rule: 'capacity', message: 'h2 lacks 94 VCPU' }] },
      alternatives: [],
    });
  });

  test('has notes on a pending stop, on kept data and on a move within one host', async () => {
    const { post, call } = await startGateway();
    await post(RECOVERING_CELL);
    const explain = async (name: string) => (await call(`/v1/workloads/${name}/explanation`)).body;
    expect((await explain('urgent')).notes).toContainEqual(
      expect.stringMatching(/^it starts once h1 has stopped the evicted c1, or at 20\S+Z /),
    );
    expect(await explain('vm')).toMatchObject({
      notes: ['it keeps 4 DISK_GB in pool disks, and runs only on hosts that reach that data'],
      reason: { message: expect.stringContaining('disks') },
      alternatives: [],
    });
    expect(await explain('train')).toMatchObject({
      placed: { host: 'h4' },
      notes: ['it must leave h4/gpu0, which is draining', expect.stringMatching(/changing devices or pools within h4/)],
    });
  });

  const PAIR = { ...boot('a'), count: 2 };
  const TOGETHER = { ...PAIR, groups: [{ name: 'pair', policy: 'affinity' }] };
  const DRAIN = setStatus('h1', 'draining');
  const MUST_LEAVE = /^it must leave h1, which is draining$/;
  const onH2 = (type: string, instance: number) => ({ type, provider: 'h2', workload: 'a', instance });

  test.for<[string, object[], RegExp[], string | undefined]>([
    ['an instance that may stay', [PAIR], [], undefined],
    ['a drain without another host', [PAIR, DRAIN], [MUST_LEAVE], 'no-match'],
    [
      'a planned move',
      [{ type: 'policy.set', policy: { maxMovesPerHost: 1 } }, PAIR, host('h2'), DRAIN],
      [MUST_LEAVE, /^room is held for it on h2/],
      undefined,
    ],
    [
      'a failed start',
      [PAIR, { ...onH2('instance.failed', 1), provider: 'h1' }],
      [/^it failed on h1, which is not tried before 20/],
      'no-match',
    ],
    [
      'a member that was left behind',
      [
        TOGETHER,
        host('h2'),
        { type: 'move', workload: 'a' },
        onH2('instance.started', 0),
        setStatus('h2', 'disabled'),
        onH2('instance.failed', 1),
      ],
      [/^it must leave h1, to join its group$/, /^it changes its host only together with group pair$/],
      'no-match',
    ],
  ])('has the notes and the reason for %s', async ([, messages, notes, code]) => {
    const { post, call } = await startGateway();
    await post([host('h1'), ...messages]);
    const { body } = await call('/v1/workloads/a/explanation?instance=1');
    expect([body.notes, body.reason?.code]).toEqual([notes.map((note) => expect.stringMatching(note)), code]);
  });

  test('says that a drain waits for a silent host', async () => {
    const { cluster, post, call } = await startGateway();
    await post([{ ...host('h1'), ttlSeconds: 5 }, boot('a'), host('h2')]);
    await cluster.advance(6);
    await post(DRAIN);
    expect((await call('/v1/workloads/a/explanation')).body.reason).toMatchObject({ code: 'host-down' });
  });

  test('applies plugins, and reports a plugin that fails', async () => {
    const ofHost = ({ name }: { name: string }) => (name === 'h1' ? 0.5 : 7);
    const plugins = pluginsOf(new Map([['power.js', { costs: [{ name: 'power', ofHost }] }]]));
    const { post, call } = await startGateway(undefined, { plugins });
    await post([host('h1'), boot('web')]);
    const { body } = await call('/v1/workloads/web/explanation');
    expect(body.placed.costs).toContainEqual({ name: 'power', weight: 1, value: 0.5, share: 0.8 });
    await post(host('h2'));
    expect(await call('/v1/workloads/web/explanation')).toMatchObject({
      status: 500,
      body: { error: { code: 'plugin-error' } },
    });
  });
});

test('a capacity query names the limit on each host, and changes nothing', async () => {
  const { ask, get } = await startSample();
  const before = await get('status');
  expect((await ask({ resources: { VCPU: 2 } })).body).toMatchObject({
    fits: 4,
    hosts: 2,
    runsOutFirst: [
      { what: 'VCPU', hosts: 1 },
      { what: 'instance-limit', hosts: 1 },
    ],
    reason: { code: 'no-capacity' },
  });
  expect(await get('status')).toEqual(before);
});

test.for<[string, number, RegExp]>([
  ['providers?zones=east', 400, /zones: unknown field \(did you mean zone/],
  ['workloads?status=asleep', 400, /status: /],
  ['waiting?cursor=aDE', 400, /cursor: must be the "next" of a page/],
  ['providers/h9/details', 404, /there is no provider "h9"/],
  ['aggregates/slow', 404, /there is no aggregate "slow"/],
  ['workloads/api/explanation', 404, /there is no workload "api"/],
  ['workloads/web/explanation?instance=4', 404, /there is no instance "4" in workload web/],
  ['workloads/web/explanation?instance=', 400, /instance: must be the number of an instance/],
  ['workloads/web/explanation?host=h11', 404, /did you mean h1/],
])('%s is answered with %i', async ([path, status, message]) => {
  const { call } = await startSample();
  expect(await call(`/v1/${path}`)).toMatchObject({
    status,
    body: { error: { message: expect.stringMatching(message) } },
  });
});

test('a capacity query that asks for no resources is rejected', async () => {
  const { ask } = await startSample();
  expect(await ask({})).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining('must ask for something') } },
  });
});

describe('the replica', () => {
  test('shows a write that did not pass through this gateway', async () => {
    const { cluster, get } = await startSample();
    await get('status');
    const { sequence } = await cluster.sendOne(boot('late'));
    expect(await get('status')).toMatchObject({ workloads: 6, sequence });
  });

  test('is loaded by the first read, kept while reads continue, and dropped when idle', async () => {
    const { cluster, get } = await startSample();
    const load = vi.spyOn(LedgerFollower.prototype, 'follow');
    onTestFinished(() => load.mockRestore());
    const loadsAfter = async (periods: number) => {
      await cluster.advance((periods * IDLE_MS) / 1000);
      await get('status');
      return load.mock.calls.length;
    };
    expect([await loadsAfter(0), await loadsAfter(1), await loadsAfter(1), await loadsAfter(2)]).toEqual([1, 1, 1, 2]);
  });

  test("reports why it can't read the ledger, and retries on the next read", async () => {
    const { cluster, call } = await startSample();
    vi.spyOn(cluster.log, 'endOffsets').mockRejectedValueOnce(new Error('not authorized'));
    vi.spyOn(LedgerFollower.prototype, 'follow').mockRejectedValueOnce(new Error('a restore is under way'));
    onTestFinished(() => void vi.restoreAllMocks());
    for (const cause of ['not authorized', 'a restore is under way'])
      expect(await call('/v1/status')).toMatchObject({
        status: 503,
        body: { error: { message: expect.stringContaining(cause) } },
      });
    expect((await call('/v1/status')).status).toBe(200);
  });
});
