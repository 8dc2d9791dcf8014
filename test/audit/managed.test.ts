import type { VirtualCluster } from '@berth/simulator';
import { expect, test } from 'vitest';
import { auditOf, cellAfter, policy, recordsOf, withForgedCommit } from './forged-ledger.fixture.ts';

const external = (fields: object) => ({ type: 'external.apply', managedBy: 'nova', ...fields });
const provider = (name: string, fields: object) => ({ provider: name, uuid: `u-${name}`, ...fields });
const added = (name: string, inventory: object, fields = {}) =>
  provider(name, { ifGeneration: null, addToGeneration: 5, inventory, ...fields });
const claim = (workload: string, allocations: object, fields = {}) =>
  external({ workloads: [{ workload, addToGeneration: 2, allocations }], ...fields });

const SITE = [
  external({
    providers: [
      added('x1', { VCPU: { total: 4 } }),
      added('x2', { VCPU: { total: 3, allocationRatio: 1 / 3 } }),
      added('numa', { VCPU: { total: 2, maxUnit: 9 } }, { parent: 'x1' }),
      added('pool', { DISK_GB: { total: 9 } }, { shared: true }),
    ],
  }),
  claim('vm', { x1: { VCPU: 2 } }),
];

/** Forges a commit in which the last record of this type has these fields. */
async function violationsAfter(cluster: VirtualCluster, type: string, fields: object, commands: number) {
  const entities = (await recordsOf(cluster)).flatMap(({ value }) => (value ? [JSON.parse(String(value))] : []));
  const { positions } = entities.at(-1);
  const forged = { ...entities.findLast((entity) => entity.type === type), ...fields };
  const commit = { positions: { ...positions, commands: positions.commands + commands } };
  return (await auditOf(cluster, await withForgedCommit(cluster, [forged], commit))).violations;
}

test('what another scheduler may do is neither a violation nor flagged', async () => {
  const cluster = await cellAfter(
    ...SITE,
    policy({ maxInstancesPerHost: 1 }),
    { type: 'provider.set', provider: 'x2', status: 'disabled' },
    claim('wide', { h1: { VCPU: 1 }, numa: { VCPU: 1 }, x2: { VCPU: 1 }, pool: { DISK_GB: 1 } }),
    claim('volume', { pool: { DISK_GB: 1 } }),
    claim('another volume', { pool: { DISK_GB: 1 } }),
    { type: 'provider.set', providers: ['x1', 'pool'], status: 'fenced' },
    { type: 'provider.set', provider: 'h1', status: 'draining', deadlineSeconds: 1 },
    external({ providers: [provider('numa', { parent: 'x2', rename: 'renamed' })] }),
  );
  await cluster.advance(10);
  expect(await auditOf(cluster, await recordsOf(cluster))).toMatchObject({ violations: [], flags: [] });
});

test('an adopted overcommit is only flagged, even if a sibling has room, and may then be swapped', async () => {
  const overfull = { numa: { VCPU: 3 } };
  const swap = [
    { workload: 'old', allocations: {} },
    { workload: 'new', allocations: overfull },
  ];
  const cluster = await cellAfter(...SITE, claim('old', overfull, { adopt: true }), external({ workloads: swap }));
  expect(await auditOf(cluster, await recordsOf(cluster))).toMatchObject({
    violations: [],
    flags: [{ rule: 'capacity', message: 'numa has given out 3 VCPU of 2' }],
  });
});

const move = { claim: 'c99', claimedAt: 0, host: 'h2', allocations: { h2: { VCPU: 1 } } };
const wait = { type: 'wait', instances: [1], reason: { code: 'preempted' } };

test.for<[rule: string, message: string, type: string, fields: object, commands: number]>([
  ['managed', 'vm moves', 'instance', { move }, 1],
  ['managed', 'vm waits', 'instance', wait, 1],
  ['managed', 'vm was changed by a commit that applied no command', 'instance', { allocations: {} }, 0],
  ['managed', 'vm was changed', 'workload', { definition: { resources: { VCPU: 2 } } }, 0],
  ['capacity', 'x1 has given out 5 VCPU of 4', 'instance', { allocations: { x1: { VCPU: 5 } } }, 1],
  ['uuid', 'pool and h1 have one UUID', 'identity', { provider: 'h1' }, 2],
  ['uuid', 'the UUID of pool changed', 'identity', { uuid: 'other' }, 1],
  ['generation', 'of pool fell from 5 to 4', 'identity', { generation: 4 }, 1],
  ['generation', 'of vm fell from 2 to 1', 'workload', { generation: 1 }, 2],
])('%s is violated when "%s"', async ([rule, message, ...forgery]) => {
  expect(await violationsAfter(await cellAfter(...SITE), ...forgery)).toMatchObject([
    { rule, message: expect.stringContaining(message) },
  ]);
});

test('a provider may be deleted and made again in one commit', async () => {
  expect(await violationsAfter(await cellAfter(...SITE), 'identity', { generation: 0 }, 2)).toEqual([]);
});
