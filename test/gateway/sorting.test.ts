import { expect, test } from 'vitest';
import { startGateway } from './gateway.fixture.ts';
import { startWithUsers } from './tokens.fixture.ts';

const host = (provider: string, inventory: object, topology = {}) => ({
  type: 'provider.inventory',
  provider,
  inventory,
  topology,
});
const bootOn = (on: string, workload: string, resources: object, more = {}) => ({
  type: 'boot',
  workload,
  resources,
  hosts: { only: [on] },
  ...more,
});

async function startCell() {
  const { post, call } = await startGateway();
  await post([
    host('h10', { VCPU: 4, DISK_GB: 10 }, { rack: 'r10' }),
    host('h2', { VCPU: 4 }, { rack: 'r9' }),
    host('H3', { VCPU: 4, DISK_GB: 10 }),
    host('h1', { VCPU: 4 }, { rack: 'r9' }),
    bootOn('h10', 'w10', { VCPU: 1, DISK_GB: 9 }, { tenant: 'a', priority: -1 }),
    bootOn('h2', 'w9', { VCPU: 1 }, { tenant: 'b', count: 2 }),
    bootOn('H3', 'w9', { VCPU: 1 }, { tenant: 'c', priority: 5 }),
    host('H3', { VCPU: 0, DISK_GB: 10 }),
    { type: 'provider.set', provider: 'h1', status: 'disabled' },
    { type: 'aggregate.set', aggregate: 'a10', providers: ['h1', 'h2'] },
    { type: 'aggregate.set', aggregate: 'a2', providers: ['h1'] },
  ]);
  /** Reads one item a page, so that every key goes through a cursor. */
  async function namesIn(path: string, cursor = ''): Promise<string[]> {
    const { items, next } = (await call(`/v1/${path}&limit=1${cursor}`)).body;
    const names = items.map((item) => item.provider ?? item.aggregate ?? `${item.workload ?? ''}${item.tenant}`);
    return next === null ? names : [...names, ...(await namesIn(path, `&cursor=${next}`))];
  }
  return { call, namesIn };
}

test('a list is sorted over all of its pages, with the numbers in names by value', async () => {
  const { namesIn } = await startCell();
  const orders = {
    'providers?': 'H3 h1 h10 h2',
    'providers?sort=name': 'h1 h2 H3 h10',
    'providers?sort=-name': 'h10 H3 h2 h1',
    'providers?sort=-use': 'H3 h10 h2 h1',
    'providers?sort=use&class=VCPU': 'h1 h10 h2 H3',
    'providers?sort=rack': 'h1 h2 h10 H3',
    'providers?sort=-rack': 'h10 h1 h2 H3',
    'providers?sort=state': 'h1 H3 h2 h10',
    'providers?sort=-instances&state=ready': 'h2 h10',
    'workloads?sort=name': 'w9b w9c w10a',
    'workloads?sort=-priority': 'w9c w9b w10a',
    'aggregates?sort=name': 'a2 a10',
    'aggregates?sort=-members': 'a10 a2',
    'tenants?sort=share': 'c b a',
  };
  for (const [path, order] of Object.entries(orders)) expect((await namesIn(path)).join(' '), path).toBe(order);
});

test('a cursor of another order is refused, as is an unknown key', async () => {
  const { call } = await startCell();
  const { next } = (await call('/v1/providers?sort=use&limit=1')).body;
  expect((await call(`/v1/providers?sort=name&cursor=${next}`)).body.error.message).toContain('cursor');
  expect((await call('/v1/tenants?sort=use')).body.error.message).toBe('sort: must be name, -name, share or -share');
});

test("a tenant's sorted list and its cursors show nothing of another tenant", async () => {
  const { as } = await startWithUsers({ operator: { role: 'operator' }, b: { role: 'caller', tenant: 'b' } });
  const boots = [
    ['a', 'w1'],
    ['b', 'w1'],
    ['b', 'w2'],
  ].map(([tenant, name]) => bootOn('h1', name, { VCPU: 1 }, { tenant }));
  await as('operator').post([host('h1', { VCPU: 4 }), ...boots]);
  const { items, next } = (await as('b').get('workloads?sort=name&limit=1')).body;
  expect(items).toMatchObject([{ workload: 'w1', tenant: 'b' }]);
  expect(Buffer.from(next, 'base64url').toString()).toMatch(/w1$/);
});

test("draining also finds a child's drain, and state finds no pool", async () => {
  const { post, call } = await startGateway();
  await post([
    { ...host('h1', { VCPU: 4 }), children: [{ provider: 'gpu', inventory: { GPU: 1 } }] },
    { ...host('pool', { DISK_GB: 4 }), shared: true },
    { type: 'provider.set', provider: 'gpu', status: 'draining' },
  ]);
  for (const query of ['draining=true', 'state=ready'])
    expect((await call(`/v1/providers?${query}`)).body.items).toMatchObject([{ provider: 'h1' }]);
});
