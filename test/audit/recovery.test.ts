import { audit } from '@berth/audit';
import type { VirtualCluster } from '@berth/simulator';
import type { ViewRow } from '@berth/transport';
import { describe, expect, test } from 'vitest';
import { NEVER_ABORTED } from '../../packages/transport/src/testing/records.fixture.ts';
import { poolFor, setStatus } from '../gateway/recovering-cell.fixture.ts';
import { storedLedger } from '../stored/stored.fixture.ts';
import {
  auditOf,
  boot,
  cellAfter,
  group,
  host,
  metadata,
  recordsOf,
  withForgedCommit,
} from './forged-ledger.fixture.ts';

const POOL = poolFor('pool', 'h1', 'h2');
const withDisk = (workload: string, DISK_GB: number, fields = {}) =>
  boot(workload, 1, { resources: { VCPU: 1, DISK_GB }, ...fields });

const ON_POOL = [...POOL, withDisk('a', 6)];
const WAITING = [...ON_POOL, setStatus('h1', 'fenced')];
const HELD = [...ON_POOL, withDisk('b', 6, { priority: 9, hosts: { only: ['h2'] } })];
const TOGETHER = boot('a', 1, { ...group({ policy: 'affinity' }), count: 2, hosts: undefined });
const APART = group({ policy: 'anti-affinity', level: 'rack' });
const GROUP_MOVING = [TOGETHER, { type: 'move', workload: 'a', to: 'h2' }];

const place = (on: string, DISK_GB?: number) => ({
  claim: 'c99',
  claimedAt: 0,
  host: on,
  allocations: { [on]: { VCPU: 1 }, ...(DISK_GB && { pool: { DISK_GB } }) },
});

/** Gives the stored record of this type and name, with some fields replaced. */
type Stored = (type: string, fields?: object, name?: string) => object;
type Forgery = (stored: Stored) => object[];

const restartOn =
  (on: string, DISK_GB?: number, fields = {}): Forgery =>
  (stored) => [
    stored('wait', { isDeleted: true }),
    { type: 'instance', workload: 'a', instance: 0, state: 'starting', ...place(on, DISK_GB), ...fields },
  ];
const changed =
  (type: string, fields: object, name?: string): Forgery =>
  (stored) => [stored(type, fields, name)];

/** The cell's own ledger must have no finding. Returns those of the forged commit. */
async function findingsAfter(cluster: VirtualCluster, forge: Forgery) {
  expect(await audit(cluster.log, cluster.view, NEVER_ABORTED)).toMatchObject({ violations: [], flags: [] });
  const entities = (await recordsOf(cluster)).flatMap(({ value }) => (value ? [JSON.parse(String(value))] : []));
  const stored: Stored = (type, fields, name = 'a') => ({
    ...entities.findLast((each) => each.type === type && (each.workload ?? each.provider) === name && !each.instance),
    ...fields,
  });
  const { violations, flags } = await auditOf(cluster, await withForgedCommit(cluster, forge(stored)));
  const linesOf = (findings: typeof flags): string[] => findings.map(({ rule, message }) => `${rule}: ${message}`);
  return { violations: linesOf(violations), flags: linesOf(flags) };
}

const FAILED = { failedMoves: ['h2'], move: place('h2') };

test.for<[string, object[], Forgery, RegExp]>([
  [
    "a placement in a wait's share",
    [...WAITING, withDisk('b', 1, { hosts: { only: ['h2'] } })],
    changed('instance', place('h2', 5), 'b'),
    /^capacity: pool has given out 11 DISK_GB of 10/,
  ],
  ['a restart without its share', WAITING, restartOn('h2'), /^pool-shares: .* lost its share of the pool pool/],
  ['a restart with a smaller share', WAITING, restartOn('h2', 5), /^pool-shares: .* lost its share/],
  ['a wait that drops its share', WAITING, changed('wait', { shares: undefined }), /^pool-shares: .* lost its share/],
  ['a restart out of reach', WAITING, restartOn('h3', 6), /^pool-shares: .* h3, which doesn't reach the pool/],
  ['a move out of reach', ON_POOL, changed('instance', { move: place('h3', 6) }), /^pool-shares: .* doesn't reach/],
  [
    'a share of a fenced pool',
    WAITING,
    () => [{ type: 'condition', provider: 'pool', status: 'fenced' }],
    /^integrity: .* keeps a share of pool, which is fenced/,
  ],
  ['a restart on a failed host', WAITING, restartOn('h2', 6, { failedOn: ['h2'] }), /^failed-host: .* is on h2/],
  [
    'a move to a failed host',
    [boot('a', 1)],
    changed('instance', { ...FAILED, failedAttempts: [{ host: 'h2', kind: 'move' }] }),
    /^failed-host: .* began to move to h2/,
  ],
  [
    'a wait for a stop that has ended',
    HELD,
    changed('condition', { stopping: undefined }, 'h1'),
    /^integrity: the claim c2 starts after c1, which no host is stopping/,
  ],
  [
    'a start in a pool that a victim may still use',
    HELD,
    changed('instance', { ...place('h2', 6), startsAfter: undefined }, 'b'),
    /^pending-stop: instance 0 of b may start on h2 before c1 has stopped on h1/,
  ],
  [
    "a start beside a victim of the instance's group",
    [boot('a', 1, APART), boot('b', 1, { ...APART, priority: 9, hosts: { only: ['h2'] } })],
    changed('instance', { ...place('h2'), startsAfter: undefined }, 'b'),
    /^pending-stop: instance 0 of b/,
  ],
  [
    'a restart on a share while its last stay may still run',
    [...ON_POOL, boot('b', 4, { priority: 9 })],
    restartOn('h2', 6),
    /^pending-stop: instance 0 of a/,
  ],
])('%s is a violation', async ([, messages, forge, message]) => {
  const { violations } = await findingsAfter(await cellAfter(...messages), forge);
  expect(violations).toEqual([expect.stringMatching(message)]);
});

test('an eviction for a pool whose newcomer may start at once is a violation', async () => {
  const cluster = await cellAfter(...HELD);
  const records = (await recordsOf(cluster)).map((record) => ({
    ...record,
    value: record.value && String(record.value).replace(',"startsAfter":["c1"]', ''),
  }));
  expect((await auditOf(cluster, records)).violations).toMatchObject([{ rule: 'pending-stop' }]);
});

test.for([
  ['was claimed before the eviction', 99, 'starting'],
  ['has been reported as started', 98, 'running'],
])("a place in a victim's pool is no violation if it %s in the same commit", async ([, claimsIssued, state]) => {
  const stopping = [{ claim: 'c0', until: 0, blocks: ['["pool","pool"]'], claimsIssued }];
  const { violations } = await findingsAfter(await cellAfter(...ON_POOL), (stored) => [
    stored('instance', { ...place('h2', 6), state }),
    { type: 'condition', provider: 'h3', stopping },
  ]);
  expect(violations).toEqual([]);
});

test("a boot under the name of a released victim waits for that victim's stop", async () => {
  const cluster = await cellAfter(...ON_POOL, boot('b', 4, { priority: 9 }));
  await cluster.sendOne({ type: 'release', workload: 'a' });
  const { placements } = await cluster.sendOne(withDisk('a', 6, { hosts: { only: ['h2'] } }));
  expect(placements).toMatchObject([{ startsAfter: ['c1'] }]);
  expect((await audit(cluster.log, cluster.view, NEVER_ABORTED)).violations).toEqual([]);
});

test('a member that leaves its affinity group is a violation', async () => {
  const { violations } = await findingsAfter(await cellAfter(TOGETHER), changed('instance', { move: place('h2') }));
  expect(violations).toEqual([expect.stringMatching(/^groups: .* members outside/)]);
});

describe('what older releases allowed is only flagged', () => {
  const isOnlyFlagged = (message: RegExp) => ({
    violations: [],
    flags: expect.arrayContaining([expect.stringMatching(new RegExp(`${message.source}.*; only older releases`))]),
  });

  test.for<[string, object[], Forgery, RegExp]>([
    ['a move without its share', ON_POOL, changed('instance', { move: place('h2') }), /^pool-shares: .* lost/],
    [
      'a failover without its share',
      ON_POOL,
      (stored) => [
        stored('instance', { isDeleted: true }),
        { type: 'wait', workload: 'a', instances: [0], reason: { code: 'host-down' } },
      ],
      /^pool-shares: .* lost/,
    ],
    ['a move to a failed host', [boot('a', 1)], changed('instance', FAILED), /^failed-host/],
    ["a group's move that is undone in part", GROUP_MOVING, changed('instance', { move: undefined }), /^groups: only/],
    ['a stale count', [boot('a', 1, { count: 2 })], changed('instance', { isDeleted: true }), /^count: .* of 2/],
  ])('%s', async ([, messages, forge, message]) => {
    expect(await findingsAfter(await cellAfter(...messages), forge)).toEqual(isOnlyFlagged(message));
  });

  test('a move off a silent host', async () => {
    const cluster = await cellAfter({ ...host('h1', 'r1'), ttlSeconds: 5 }, boot('a', 1));
    await cluster.advance(6);
    expect(await findingsAfter(cluster, changed('instance', { move: place('h2') }))).toEqual(
      isOnlyFlagged(/^silent-host/),
    );
  });

  test("the first release's stored ledger has no finding at all", async () => {
    const report = await auditOf(await cellAfter(), await storedLedger());
    expect(report).toMatchObject({ judged: report.sequence, violations: [], flags: [] });
  });
});

describe('legitimate recovery is no violation', () => {
  const report = (type: string, instance: number) => ({ type, provider: 'h2', workload: 'a', instance });
  const twoGpus = {
    ...host('h1', 'r1'),
    children: ['h1/a', 'h1/b'].map((provider) => ({ provider, inventory: { GPU: 1 } })),
  };
  const anywhere = { hosts: undefined };

  test.for<[string, object[], RegExp, string[]]>([
    [
      'a restart on a pool that has shrunk',
      [
        ...POOL,
        withDisk('a', 6, anywhere),
        setStatus('h2', 'disabled'),
        setStatus('h1', 'fenced'),
        { ...POOL[0], inventory: { DISK_GB: 1 } },
        setStatus('h2', 'enabled'),
      ],
      /"claim":"c2","host":"h2"/,
      ['capacity'],
    ],
    [
      'a move off a draining pool',
      [...ON_POOL, ...poolFor('other', 'h1'), setStatus('pool', 'draining')],
      /"move":.*"other"/,
      [],
    ],
    [
      'a move within a host that has its last instance and group member',
      [
        twoGpus,
        metadata({ max_instances_per_host: 1 }),
        boot('a', 4, { resources: { VCPU: 4, GPU: 1 }, ...group({ policy: 'anti-affinity' }) }),
        setStatus('h1/a', 'draining'),
      ],
      /"move":.*"h1\/b"/,
      [],
    ],
    [
      'a member that is left behind',
      [...GROUP_MOVING, report('instance.started', 0), report('instance.failed', 1)],
      /"leftBehind":true/,
      [],
    ],
  ])('%s', async ([, messages, trace, flagged]) => {
    const cluster = await cellAfter(...messages);
    expect((await recordsOf(cluster)).map(({ value }) => String(value))).toContainEqual(expect.stringMatching(trace));
    const { violations, flags } = await audit(cluster.log, cluster.view, NEVER_ABORTED);
    expect([violations, flags.map(({ rule }) => rule)]).toEqual([[], flagged]);
  });
});

test.for<[string, object[], ViewRow['table'], string]>([
  ['stopping', HELD, 'usage', 'h1'],
  ['startsAfter', HELD, 'workloads', 'b'],
  ['allocations', WAITING, 'workloads', 'a'],
])('a row of the view that lacks its %s is a violation', async ([field, messages, table, key]) => {
  const { log, view } = await cellAfter(...messages);
  const { head, rows } = await view.get([[table, key]]);
  await view.write(head, head, [{ table, key, value: String(rows[0]).replace(`"${field}"`, '"other"') }]);
  expect((await audit(log, view, NEVER_ABORTED)).violations).toMatchObject([{ rule: 'view' }]);
});
