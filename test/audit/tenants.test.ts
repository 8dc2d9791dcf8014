import { audit } from '@berth/audit';
import type { VirtualCluster } from '@berth/simulator';
import { COMMIT_KEY, type Commit, ledgerRecord } from '@berth/state';
import { describe, expect, test } from 'vitest';
import { NEVER_ABORTED } from '../../packages/transport/src/testing/records.fixture.ts';
import { auditOf, boot, cellAfter, withForgedCommit } from './forged-ledger.fixture.ts';

/** The virtual clock starts an hour before this. */
const START = '2026-01-01T01:00:00.000Z';
const START_MS = Date.parse(START);
const BOOKED = { startAt: START, durationSeconds: 60 };
const [RED, BLUE] = [{ tenant: 'red' }, { tenant: 'blue' }];

const set = (tenant: string, settings: object) => ({ type: 'tenant.set', tenant, ...settings });
const limit = (VCPU: number) => ({ limit: { VCPU } });
const quota = (VCPU: number) => ({ quota: { VCPU } });

function workload(key: string, VCPU: number, definition: object, fields = {}): object {
  return {
    type: 'workload',
    workload: key,
    id: key,
    arrival: 99,
    definition: { resources: { VCPU }, ...definition },
    ...fields,
  };
}

function placed(key: string, VCPU: number, definition: object, fields = {}): object[] {
  const place = { claim: 'c2', host: 'h1', allocations: { h1: { VCPU } }, claimedAt: 0, state: 'starting' };
  return [workload(key, VCPU, definition, fields), { type: 'instance', workload: key, instance: 0, ...place }];
}

function booking(VCPU: number, definition = {}): object[] {
  const reservation = { places: [{ host: 'h1', allocations: { h1: { VCPU } } }], blockers: 0 };
  return [
    workload('x', VCPU, { ...BOOKED, ...definition }, { endsAt: START_MS + 60_000 }),
    { type: 'wait', workload: 'x', instances: [0], whole: true, startAt: START_MS, reservation },
  ];
}

function evicted(key: string, code: string, instance = 0): object[] {
  return [
    { type: 'instance', workload: key, instance, isDeleted: true },
    { type: 'wait', workload: key, instances: [instance], reason: { code } },
  ];
}

/** The workload `x` takes the room of `a`. */
const preemption = (definition: object): object[] => [...evicted('a', 'preempted'), ...placed('x', 4, definition)];

async function violationsWith(cluster: VirtualCluster, entities: object[]): Promise<string[]> {
  const { violations } = await auditOf(cluster, await withForgedCommit(cluster, entities, { claimsIssued: 2 }));
  return violations.map(({ rule, message }) => `${rule}: ${message}`);
}

describe('a forged change in the ledger', () => {
  const child = (name: string, settings = {}) => set(name, { parent: 'org', ...settings });
  const fixed = { preemptible: false };

  test.for<[string, object[], object[], string]>([
    [
      'a placement past a limit',
      [set('red', limit(2)), boot('a', 1, RED)],
      placed('x', 2, RED),
      'tenant-limit: the tenant red has 3 VCPU, and a limit of 2',
    ],
    [
      "a placement past a parent's limit",
      [set('org', limit(2)), child('red'), child('blue'), boot('a', 1, BLUE)],
      placed('x', 2, RED),
      'tenant-limit: the tenant org has 3 VCPU, and a limit of 2',
    ],
    [
      'a placement further past a limit that was lowered',
      [boot('a', 2, RED), set('red', limit(1))],
      placed('x', 1, RED),
      'tenant-limit: the tenant red has 3 VCPU, and a limit of 1',
    ],
    [
      'a placement in the part of a limit that an evicted instance keeps',
      [set('red', limit(2)), boot('a', 2, RED)],
      [...evicted('a', 'host-down'), ...placed('x', 1, RED)],
      'tenant-limit: the tenant red has 3 VCPU, and a limit of 2',
    ],
    [
      "a placement past a limit at a booking's time",
      [set('red', limit(2)), boot('a', 2, { ...RED, ...BOOKED })],
      placed('x', 1, RED),
      `tenant-limit: the tenant red has 3 VCPU at ${START}, and a limit of 2`,
    ],
    [
      "work past a quota that can't be preempted",
      [set('red', quota(1))],
      placed('x', 2, { ...RED, ...fixed }),
      "quota: the tenant red has 2 VCPU that is booked or can't be preempted, and a quota of 1",
    ],
    [
      'a booking past a quota',
      [set('red', quota(1))],
      booking(2, RED),
      `quota: the tenant red has 2 VCPU that is booked or can't be preempted at ${START}, and a quota of 1`,
    ],
    [
      "a booking beside work that can't leave",
      [boot('a', 3, fixed)],
      booking(2),
      `booking: h1 has 5 VCPU that is booked or can't be preempted at ${START}, and a capacity of 4`,
    ],
    [
      "work that can't leave beside a booking",
      [boot('a', 3, BOOKED)],
      placed('x', 2, fixed),
      `booking: h1 has 5 VCPU that is booked or can't be preempted at ${START}, and a capacity of 4`,
    ],
    [
      'a booking that starts early',
      [],
      placed('x', 1, BOOKED, { endsAt: START_MS + 60_000 }),
      `booking: x was placed before its start, at ${START}`,
    ],
    [
      'a duration that never ends',
      [],
      placed('x', 1, { durationSeconds: 60 }),
      'duration: x is placed with a duration, and has no end',
    ],
    [
      'an eviction within a quota',
      [set('red', quota(4)), boot('a', 4, RED)],
      preemption({ ...BLUE, priority: 9 }),
      'preemption: instance 0 of a was preempted, although the quota of red protects it',
    ],
    [
      "an eviction within a parent's quota",
      [set('org', quota(4)), child('red'), boot('a', 4, RED)],
      preemption({ ...BLUE, priority: 9 }),
      'preemption: instance 0 of a was preempted, although the quota of org protects it',
    ],
    [
      'an eviction of an equal priority by a borrower',
      [set('blue', quota(3)), boot('a', 4, RED)],
      preemption(BLUE),
      'preemption: instance 0 of a was preempted, although no higher priority, quota or booking needed its room',
    ],
    [
      "an eviction of work that can't be preempted",
      [boot('a', 4, fixed)],
      preemption({ priority: 9 }),
      'preemption: instance 0 of a was preempted, although it is not preemptible',
    ],
    [
      'half a gang',
      [boot('a', 1, { count: 2, gang: true })],
      evicted('a', 'host-down', 1),
      'gang: the gang a is partly placed and partly waiting',
    ],
    [
      'a name that a tenant has twice',
      [boot('a', 1, RED)],
      placed('a\u001fred', 1, RED),
      'names: the tenant red has two workloads named a',
    ],
    [
      'a name that a workload without a tenant shares',
      [boot('a', 1)],
      placed('a\u001fred', 1, RED),
      'names: a of the tenant red has the name of a workload without a tenant',
    ],
    ["another tenant's key", [], placed('a\u001fred', 1, BLUE), 'names: a of the tenant red belongs to blue'],
    [
      'a missing parent',
      [set('org', {}), child('red')],
      [{ type: 'tenant', tenant: 'org', isDeleted: true }],
      'tenants: the parent org of the tenant red is not set',
    ],
    [
      'a cycle of parents',
      [],
      [{ type: 'tenant', tenant: 'red', parent: 'red' }],
      'tenants: the tenant red is its own ancestor',
    ],
  ])('%s is a violation', async ([, messages, entities, violation]) => {
    expect(await violationsWith(await cellAfter(...messages), entities)).toEqual([violation]);
  });

  test.for<[string, object[], object[]]>([
    ['an eviction by a quota', [set('blue', quota(4)), boot('a', 4, { ...RED, priority: 9 })], preemption(BLUE)],
    [
      "an eviction of a sibling within a parent's quota",
      [set('org', quota(8)), child('red'), child('blue'), boot('a', 4, RED)],
      preemption({ ...BLUE, priority: 1 }),
    ],
    [
      'work that ends before a booking',
      [set('red', limit(4)), boot('a', 4, { ...RED, ...BOOKED })],
      placed('x', 4, { ...RED, ...fixed, durationSeconds: 3600 }, { endsAt: START_MS }),
    ],
  ])('%s is no violation', async ([, messages, entities]) => {
    expect(await violationsWith(await cellAfter(...messages), entities)).toEqual([]);
  });

  test('a workload that is still there a minute after its end was due is a violation', async () => {
    const cluster = await cellAfter(boot('a', 1, { durationSeconds: 3600 }));
    const records = await withForgedCommit(cluster, [], { time: START_MS });
    const due: Commit = JSON.parse(String(records.at(-1)?.value));
    const violationsAfter = async (seconds: number) => {
      const positions = { ...due.positions, claims: 99 };
      const next = { ...due, sequence: due.sequence + 1, time: START_MS + seconds * 1000, positions };
      return (await auditOf(cluster, [...records, ledgerRecord(COMMIT_KEY, next)])).violations;
    };
    expect(await violationsAfter(59)).toEqual([]);
    expect(await violationsAfter(60)).toMatchObject([
      { rule: 'duration', message: `a was not released when its duration ended, at ${START}` },
    ]);
  });
});

test.for<[string, object[], string[]]>([
  ['a lower limit', [set('red', limit(1))], ['tenant-limit']],
  ['a lower quota', [set('red', quota(1))], ['quota']],
  ['a new parent', [set('org', limit(1)), set('red', { parent: 'org' })], ['tenant-limit']],
  [
    'an adoption',
    [
      set('red', limit(2)),
      {
        type: 'workload.adopt',
        workload: 'b',
        ...RED,
        placements: [{ instance: 0, host: 'h2', allocations: { h2: { VCPU: 1 } } }],
      },
    ],
    ['tenant-limit'],
  ],
  ['a move above a limit', [set('red', limit(1)), { type: 'move', workload: 'a', to: 'h2' }], ['tenant-limit']],
])('%s is only flagged', async ([, messages, flagged]) => {
  const cluster = await cellAfter(boot('a', 2, { ...RED, preemptible: false, hosts: undefined }), ...messages);
  const { violations, flags } = await audit(cluster.log, cluster.view, NEVER_ABORTED);
  expect([violations, flags.map(({ rule }) => rule)]).toEqual([[], flagged]);
});
