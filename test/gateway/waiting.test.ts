import { expect, test } from 'vitest';
import { host, startGateway } from './gateway.fixture.ts';

const boot = (workload: string, VCPU: number, fields = {}) => ({
  type: 'boot',
  workload,
  resources: { VCPU },
  wait: true,
  ...fields,
});

test('the queue shows when each wait is expected to start, as far as durations tell', async () => {
  const { post, call } = await startGateway();
  await post([
    host('h1'),
    boot('running', 8, { durationSeconds: 600 }),
    boot('demo', 1, { startAt: '2026-02-01T00:00:00Z', durationSeconds: 60 }),
    boot('second', 8, { durationSeconds: 1200 }),
    boot('third', 8),
    boot('last', 1),
  ]);
  const { items } = (await call('/v1/waiting')).body;
  expect(items.map(({ workload, expectedStart }) => [workload, expectedStart])).toEqual([
    ['second', '2026-01-01T00:10:00.000Z'],
    ['third', '2026-01-01T00:30:00.000Z'],
    ['last', undefined],
    ['demo', '2026-02-01T00:00:00.000Z'],
  ]);
});

test('the queue is paged in the order of quota, priority and share, also while shares change', async () => {
  const { cluster, post, call } = await startGateway();
  await post([
    host('h1'),
    ...['heavy', 'light'].map((tenant) => ({ type: 'tenant.set', tenant })),
    { type: 'tenant.set', tenant: 'guaranteed', quota: { VCPU: 1 } },
    boot('running', 8, { tenant: 'heavy', preemptible: false }),
    ...['a', 'b'].flatMap((name) =>
      ['heavy', 'light', 'guaranteed'].map((tenant) => boot(name, name === 'a' ? 1 : 2, { tenant })),
    ),
    boot('urgent', 1, { tenant: 'heavy', priority: 1 }),
  ]);
  const listed: string[] = [];
  for (let query: string | null = ''; query !== null; await cluster.advance(1)) {
    const { items, next } = (await call(`/v1/waiting?limit=1${query}`)).body;
    listed.push(`${items[0].tenant}/${items[0].workload}`);
    query = next && `&cursor=${next}`;
  }
  expect(listed).toEqual(['guaranteed/a', 'heavy/urgent', 'light/a', 'light/b', 'guaranteed/b', 'heavy/a', 'heavy/b']);
});

test('a route needs the tenant only for a name that several hold', async () => {
  const { post, call } = await startGateway();
  await post([host('h1'), ...['red', 'blue'].map((tenant) => boot('web', 1, { tenant, gang: true, count: 2 }))]);
  for (const route of ['/v1/workloads/web', '/v1/workloads/web/explanation']) {
    expect((await call(route)).body.error.code).toBe('conflict');
    expect((await call(`${route}?tenant=green`)).status).toBe(404);
  }
  expect((await call('/v1/workloads/web/explanation?tenant=blue')).body.notes).toEqual([
    'its gang of 2 runs all or none',
  ]);
  await post({ type: 'release', workload: 'web', tenant: 'red' });
  expect((await call('/v1/workloads/web')).body).toMatchObject({ workload: 'web', tenant: 'blue' });
});
