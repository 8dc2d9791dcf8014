import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { boot, host, startGateway } from './gateway.fixture.ts';
import { startWithUsers } from './tokens.fixture.ts';

const HOUR = 3600;
const iso = (time: number): string => new Date(time).toISOString();

test('it counts resizes, devices and what still runs, and a move once, across a restart', async () => {
  const { post, call, cluster } = await startGateway();
  const start = cluster.clock.now();
  const withGpu = (name: string) => ({ ...host(name), children: [{ provider: `${name}/gpu`, inventory: { GPU: 4 } }] });
  await post([
    withGpu('h1'),
    withGpu('h2'),
    { type: 'tenant.set', tenant: 'org' },
    { type: 'tenant.set', tenant: 'a', parent: 'org' },
  ]);
  await post([
    { ...boot('web'), tenant: 'a', resources: { VCPU: 2 }, parts: [{ name: 'gpu', resources: { GPU: 1 } }] },
    { ...boot('own'), tenant: 'org' },
    { ...boot('unset'), tenant: 'b' },
    boot('nobody'),
    { ...boot('waits'), tenant: 'c', resources: { VCPU: 99 }, wait: true },
  ]);
  await cluster.advance(HOUR);
  await post([
    { type: 'resize', workload: 'web', resources: { VCPU: 4 } },
    { type: 'move', workload: 'nobody' },
  ]);
  await cluster.advance(HOUR / 2);
  await cluster.restart('placement-state', HOUR / 2);
  await post({ type: 'release', workload: 'web' });
  await cluster.advance(HOUR);

  expect((await call('/v1/usage?from=2000-01-01&to=2999-01-01')).body).toEqual({
    from: iso(start),
    to: iso(start + 3 * HOUR * 1000),
    items: [
      { class: 'VCPU', hours: 3 },
      { tenant: 'a', class: 'GPU', hours: 2 },
      { tenant: 'a', class: 'VCPU', hours: 6 },
      { tenant: 'b', class: 'VCPU', hours: 3 },
      { tenant: 'org', class: 'VCPU', hours: 3 },
    ],
  });
  const around = `from=${iso(start + HOUR * 1000 - 1)}&to=${iso(start + HOUR * 1000 + 2)}`;
  expect((await call(`/v1/usage?tenant=a&${around}`)).body.items[1].hours).toBe((2 + 4 * 2) / 3_600_000);
  expect((await call('/v1/usage?to=2000-01-01')).body.items).toEqual([]);
});

test("a tenant's token gets only its own rows", async () => {
  const { as, cluster } = await startWithUsers({ acme: { role: 'caller', tenant: 'acme' } });
  await cluster.sendTogether([
    host('h1'),
    ...['acme', 'rival', undefined].map((tenant) => ({ ...boot(`${tenant}`), tenant, wait: true })),
  ]);
  await cluster.advance(HOUR / 10);
  expect((await as('acme').get('usage')).body.items).toEqual([{ tenant: 'acme', class: 'VCPU', hours: 0.1 }]);
});

test('in CSV, names stay text', async () => {
  const { post, url, cluster } = await startGateway();
  const written = {
    "'q": "''q",
    '007': "'007",
    '1e5': "'1e5",
    '=cmd()': "'=cmd()",
    TRUE: "'TRUE",
    'a,"b";=c': 'a,"b";=c',
    team1: 'team1',
  };
  await post([host('h1'), ...Object.keys(written).map((tenant) => ({ ...boot(tenant), tenant }))]);
  await cluster.advance(HOUR / 10);
  const responses = [
    await fetch(`${url}/v1/usage?format=csv`),
    await fetch(`${url}/v1/usage`, { headers: { accept: 'text/csv' } }),
  ];
  for (const response of responses) {
    expect(response.headers.get('content-type')).toContain('text/csv');
    expect(parse(await response.text(), { columns: true })).toMatchObject(
      Object.values(written).map((tenant) => ({ tenant, class: 'VCPU', hours: '0.1' })),
    );
  }
});
