import { expect, test } from 'vitest';
import { host } from './gateway.fixture.ts';
import { bootOn, setStatus } from './recovering-cell.fixture.ts';
import { startWithUsers, tokenOf } from './tokens.fixture.ts';

const USERS = { operator: { role: 'operator' }, ml: { role: 'caller', tenant: 'ml' } };
const IN_AN_HOUR = '2026-01-01T01:00:00Z';

const setTenant = (tenant: string, fields: object = {}): object => ({ type: 'tenant.set', tenant, ...fields });
const bootOf = (tenant: string, workload: string, VCPU: number, more: object = {}): object => ({
  type: 'boot',
  tenant,
  workload,
  resources: { VCPU },
  ...more,
});

async function startAfter(...messages: object[]) {
  const gateway = await startWithUsers(USERS);
  const [operator, ml] = [gateway.as('operator'), gateway.as('ml')];
  const results = (await operator.post(messages)).body;
  expect(results.filter(({ status }) => ['refused', 'invalid'].includes(status))).toEqual([]);
  const capacity = async (shape: object) =>
    (await operator.post({ resources: { VCPU: 1 }, ...shape }, 'capacity')).body;
  return { ...gateway, operator, ml, capacity };
}

const FAMILY = [
  host('h1'),
  setTenant('company'),
  setTenant('ml', { parent: 'company', quota: { VCPU: 2 } }),
  setTenant('vision', { parent: 'ml' }),
  bootOf('ml', 'own', 1),
  bootOf('vision', 'train', 4),
  bootOf('vision', 'next', 8, { wait: true }),
];

test('a tenant counts the work of the tenants below it', async () => {
  const { operator } = await startAfter(...FAMILY);
  expect((await operator.get('tenants/ml')).body).toMatchObject({
    parent: 'company',
    used: { VCPU: 5 },
    borrowed: { VCPU: 3 },
    waiting: { VCPU: 8 },
  });
  expect(await operator.get('tenants/nobody')).toMatchObject({
    status: 404,
    body: { error: { code: 'unknown-tenant' } },
  });
});

test("a tenant's token reads the same of itself with relatives as without, and nothing of them", async () => {
  const { ml } = await startAfter(...FAMILY);
  const alone = await startAfter(host('h1'), setTenant('ml', { quota: { VCPU: 2 } }), bootOf('ml', 'own', 1));
  const { share, ...expected } = (await alone.ml.get('tenants/ml')).body;
  expect((await ml.get('tenants/ml')).body).toEqual({ ...expected, share: expect.closeTo(share) });
  expect((await ml.get('tenants')).body.items).toEqual([(await ml.get('tenants/ml')).body]);
  for (const other of ['company', 'vision'])
    expect(await ml.get(`tenants/${other}`)).toEqual(await alone.ml.get(`tenants/${other}`));
});

test("a capacity count stops at the tenant's limit, at its parent's, and at its quota if not preemptible", async () => {
  const { capacity, operator } = await startAfter(
    host('h1'),
    host('h2'),
    setTenant('company', { limit: { VCPU: 13 } }),
    setTenant('ml', { parent: 'company', quota: { VCPU: 3 }, limit: { VCPU: 11 } }),
    setTenant('web', { parent: 'company' }),
    bootOf('ml', 'own', 1),
  );
  const before = await operator.get('tenants');
  const overQuota = { reason: { code: 'over-quota' } };
  expect(await capacity({ tenant: 'ml' })).toMatchObject({ fits: 10, ...overQuota });
  expect(await capacity({ tenant: 'ml', count: 3 })).toMatchObject({ fits: 3, ...overQuota });
  expect(await capacity({ tenant: 'ml', count: 11 })).toMatchObject({ fits: 0, hosts: 0, ...overQuota });
  expect(await capacity({ tenant: 'ml', preemptible: false })).toMatchObject({ fits: 3, ...overQuota });
  expect(await capacity({ tenant: 'web' })).toMatchObject({ fits: 12, ...overQuota });
  expect(await capacity({ tenant: 'other' })).toMatchObject({ fits: 15, reason: { code: 'no-capacity' } });
  expect(await operator.get('tenants')).toEqual(before);
});

test('a capacity count lends booked room to work that ends in time, and counts a booking in its own time', async () => {
  const fixed = { preemptible: false };
  const { capacity, operator } = await startAfter(
    host('h1'),
    setTenant('ml', { limit: { VCPU: 7 } }),
    bootOf('ml', 'short', 2, { ...fixed, durationSeconds: 600 }),
    bootOf('ml', 'demo', 5, { startAt: IN_AN_HOUR, durationSeconds: 3600 }),
  );
  const fits = async (shape: object) => (await capacity(shape)).fits;
  expect(await fits({ ...fixed, durationSeconds: 3600 })).toBe(6);
  expect(await fits(fixed)).toBe(3);
  const [during, after] = [IN_AN_HOUR, '2026-01-01T02:00:00Z'].map((startAt) => ({ startAt, durationSeconds: 60 }));
  expect([await fits({ ...during }), await fits({ ...after })]).toEqual([3, 8]);
  expect([await fits({ ...during, tenant: 'ml' }), await fits({ ...after, tenant: 'ml' })]).toEqual([2, 7]);
  expect((await operator.get('status')).body).toMatchObject({ instances: 1, waiting: 0, booked: 1 });
});

test('no response shows the key of a workload whose name another tenant holds', async () => {
  const pair = { count: 2, groups: [{ name: 'pair', policy: 'anti-affinity' }] };
  const { operator, url, cluster } = await startAfter(
    ...['h1', 'h2', 'h3'].map(host),
    ...['web', 'pinned', 'big', 'demo'].map((name) => bootOn('h3', name, { VCPU: 1 }, { tenant: 'first' })),
    bootOf('ml', 'web', 1, pair),
    bootOn('h1', 'pinned', { VCPU: 1 }, { tenant: 'ml', movable: false }),
    bootOf('ml', 'big', 8, { count: 3, wait: true }),
    bootOf('ml', 'demo', 1, { startAt: IN_AN_HOUR, durationSeconds: 60 }),
    setStatus('h1', 'draining'),
  );
  await cluster.advance(400);
  const paths = [
    ...['status', 'waiting', 'workloads', 'workloads?tenant=ml', 'providers', 'tenants'],
    ...['h1', 'h2'].flatMap((name) => ['', '/details', '/assignments'].map((more) => `providers/${name}${more}`)),
    ...['web', 'pinned', 'big', 'demo'].flatMap((name) =>
      ['', '/explanation'].map((more) => `workloads/${name}${more}?tenant=ml`),
    ),
    'export',
  ];
  for (const path of paths) {
    const response = await fetch(`${url}/v1/${path}`, { headers: { authorization: `Bearer ${tokenOf('operator')}` } });
    expect([response.status, await response.text()], path).toEqual([200, expect.not.stringContaining('u001f')]);
  }
  expect((await operator.get('providers/h1')).body.drain.stuck).toContainEqual(
    expect.objectContaining({ workload: 'pinned', tenant: 'ml' }),
  );
});
