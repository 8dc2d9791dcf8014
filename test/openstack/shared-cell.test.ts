import { expect, test } from 'vitest';
import { boot, host, startGateway } from '../gateway/gateway.fixture.ts';

const external = (fields: object) => ({ type: 'external.apply', managedBy: 'nova', ...fields });

test('the usage follows a workload that is given to another tenant', async () => {
  const { post, call, cluster } = await startGateway();
  await post(host('h1'));
  for (const tenant of ['a', 'b']) {
    await post(external({ workloads: [{ workload: 'vm', tenant, allocations: { h1: { VCPU: 1 } } }] }));
    await cluster.advance(3600);
  }
  expect((await call('/v1/usage?from=2000-01-01&to=2999-01-01')).body.items).toEqual([
    { tenant: 'a', class: 'VCPU', hours: 1 },
    { tenant: 'b', class: 'VCPU', hours: 1 },
  ]);
});
