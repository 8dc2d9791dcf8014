import { expect, test } from 'vitest';
import { at, readToEnd } from '../../packages/transport/src/testing/records.fixture.ts';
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

test("a host that has become another's child is no longer chosen as a host", async () => {
  const { cluster } = await startGateway();
  await cluster.sendOne({ type: 'policy.set', policy: { strategy: 'pack' } });
  for (const message of [host('h1'), host('h2'), { ...boot('first'), dryRun: true }]) await cluster.sendOne(message);
  await cluster.sendOne(external({ providers: [{ provider: 'h1', uuid: 'u1', parent: 'h2' }] }));
  expect(await cluster.sendOne(boot('second'))).toMatchObject({ placements: [{ host: 'h2' }] });
  const claims = await readToEnd(cluster.log, at('claims'));
  expect(claims.map(({ value }) => JSON.parse(String(value)).placements[0].host)).toEqual(['h1', 'h2']);
});

test('a bare-metal node takes no second instance, but one in place of the first', async () => {
  const { cluster } = await startGateway();
  const onNode = (workload: string, kind: string) => ({ workload, allocations: { node: { [kind]: 1 } } });
  const statusOf = async (fields: object) => (await cluster.sendOne(external(fields))).status;
  await cluster.sendOne({ type: 'provider.inventory', provider: 'node', baremetal: 'gold' });
  expect(await statusOf({ workloads: [onNode('a', 'CUSTOM_GOLD')] })).toBe('applied');
  expect(await statusOf({ workloads: [onNode('b', 'CUSTOM_GOLD')], adopt: true })).toBe('refused');
  await cluster.sendOne(host('node'));
  expect(await statusOf({ workloads: [onNode('b', 'VCPU')] })).toBe('refused');
  expect(await statusOf({ workloads: [onNode('b', 'VCPU'), { workload: 'a', allocations: {} }] })).toBe('applied');
});

test('a workload keeps its tenant while another tenant has one of its name', async () => {
  const { cluster } = await startGateway();
  const claim = (tenant?: string) =>
    external({ workloads: [{ workload: 'vm', tenant, allocations: { h1: { VCPU: 1 } } }] });
  for (const message of [host('h1'), claim('a'), { ...boot('vm'), tenant: 'b' }]) await cluster.sendOne(message);
  expect(await cluster.sendOne(claim())).toMatchObject({ status: 'refused', reason: { code: 'conflict' } });
});
