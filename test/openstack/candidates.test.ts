import { expect, it } from 'vitest';
import type { Answer } from './candidates-oracle.fixture.ts';
import { OWNER, startPlacementApi } from './placement-api.fixture.ts';

const AGGREGATE = '11111111-1111-4111-8111-111111111111';
const at = (version: number): Record<string, string> => ({ 'openstack-api-version': `placement 1.${version}` });

async function start() {
  const placement = await startPlacementApi();
  const ask = (query: string, version = 39): Promise<Answer> =>
    placement.ok('GET', `/allocation_candidates?${query}`, undefined, at(version));
  const suppliers = async (query: string): Promise<string[]> =>
    (await ask(query)).allocation_requests.map(({ allocations }) => Object.keys(allocations).join());
  const tell = async (message: object): Promise<void> =>
    expect((await placement.post(message)).status).toBeLessThan(300);
  return { ...placement, ask, suppliers, tell };
}

it('answers in the form of each microversion', async () => {
  const { addProvider, ask } = await start();
  const host = await addProvider('host', { VCPU: 8, DISK_GB: 100 });
  const child = await addProvider('child', {}, host);
  const [resources, VCPU, DISK_GB] = [{ VCPU: 2 }, { capacity: 8, used: 0 }, { capacity: 100, used: 0 }];
  expect(await ask('resources=VCPU:2', 10)).toEqual({
    allocation_requests: [{ allocations: [{ resource_provider: { uuid: host }, resources }] }],
    provider_summaries: { [host]: { resources: { VCPU } } },
  });
  expect(await ask('resources=VCPU:2', 27)).toEqual({
    allocation_requests: [{ allocations: { [host]: { resources } } }],
    provider_summaries: { [host]: { resources: { VCPU, DISK_GB }, traits: [] } },
  });
  expect(await ask('resources=VCPU:2', 34)).toEqual({
    allocation_requests: [{ allocations: { [host]: { resources } }, mappings: { '': [host] } }],
    provider_summaries: {
      [host]: { resources: { VCPU, DISK_GB }, traits: [], parent_provider_uuid: null, root_provider_uuid: host },
      [child]: { resources: {}, traits: [], parent_provider_uuid: host, root_provider_uuid: host },
    },
  });
});

it("refuses bad queries with Placement's texts and codes", async () => {
  const { api } = await start();
  const cases: Array<[number, string, string, string?]> = [
    [15, 'resources=VCPU:1&limit=1', "'limit' was unexpected"],
    [39, 'resources=VCPU:1&limit=0', "Failed validating 'pattern'"],
    [32, 'resources_a=VCPU:1', "'resources_a' does not match any of the regexes"],
    [39, 'resources=CUSTOM_NONE:1', 'Invalid resource class in resources parameter'],
    [39, 'resources=VCPU:1&root_required=CUSTOM_NONE', 'No such trait(s): CUSTOM_NONE'],
    [39, 'resources=VCPU:1&required=HW_NUMA_ROOT,!HW_NUMA_ROOT', 'Conflicting required and forbidden traits'],
    [39, 'resources1=VCPU:1&resources2=VCPU:1', 'The "group_policy" parameter is required'],
    [35, 'resources=VCPU:1&required1=HW_NUMA_ROOT', 'orphaned traits keys: required1'],
    [39, 'required=HW_NUMA_ROOT', 'at least one resources', 'placement.query.missing_value'],
    [39, 'resources1=VCPU:1&same_subtree=1,2', 'Real suffixes', 'placement.query.bad_value'],
    [39, 'resources=VCPU:1&root_required=A&root_required=B', 'only once', 'placement.query.duplicate_key'],
  ];
  for (const [version, query, text, code] of cases) {
    const { status, body } = await api('GET', `/allocation_candidates?${query}`, undefined, at(version));
    expect([status, body.errors[0]], query).toMatchObject([
      400,
      { detail: expect.stringContaining(text), ...(code && { code }) },
    ]);
  }
  expect((await api('GET', '/allocation_candidates?resources=VCPU:1', undefined, at(9))).status).toBe(404);
});

it('offers what can be claimed, and follows the usage of a host and of its pool', async () => {
  const { addProvider, set, ask, ok } = await start();
  const [host, pool] = [await addProvider('host', { VCPU: 8 }), await addProvider('pool', { DISK_GB: 20 })];
  await set(pool, 'traits', ['MISC_SHARES_VIA_AGGREGATE']);
  const query = 'resources=VCPU:1,DISK_GB:10';
  expect((await ask(query)).allocation_requests).toEqual([]);
  for (const uuid of [host, pool]) await set(uuid, 'aggregates', [AGGREGATE]);
  for (const [used, asked] of [query, 'resources=DISK_GB:10'].entries()) {
    expect((await ask(query)).provider_summaries[host]?.resources).toEqual({ VCPU: { capacity: 8, used } });
    const [candidate] = (await ask(asked)).allocation_requests;
    await ok('PUT', `/allocations/${crypto.randomUUID()}`, { ...candidate, ...OWNER, consumer_generation: null });
  }
  expect((await ask(query)).allocation_requests).toEqual([]);
});

it("puts a disabled host after the others, and Berth's own hosts last", async () => {
  const { addProvider, ok, suppliers, tell } = await start();
  await tell({ type: 'provider.inventory', provider: 'own', inventory: { VCPU: 64 } });
  const [large, small] = [await addProvider('large', { VCPU: 32 }), await addProvider('small', { VCPU: 4 })];
  const own = (await ok('GET', '/resource_providers?name=own')).resource_providers[0].uuid;
  expect(await suppliers('resources=VCPU:1&limit=3')).toEqual([large, small, own]);
  await tell({ type: 'provider.set', provider: 'large', status: 'disabled' });
  expect(await suppliers('resources=VCPU:1&limit=3')).toEqual([small, large, own]);
  expect(await suppliers('resources=VCPU:1&root_required=!COMPUTE_STATUS_DISABLED')).toEqual([small, own]);
});

it("takes nothing from a device that Berth's operator has disabled, unlike one with the trait", async () => {
  const { addProvider, set, suppliers, tell } = await start();
  const host = await addProvider('host');
  const marked = await addProvider('marked', { VGPU: 1 }, host);
  await addProvider('broken', { VGPU: 1 }, host);
  await set(marked, 'traits', ['COMPUTE_STATUS_DISABLED']);
  expect(await suppliers('resources=VGPU:1')).toHaveLength(2);
  await tell({ type: 'provider.set', provider: 'broken', status: 'disabled' });
  expect(await suppliers('resources=VGPU:1')).toEqual([marked]);
});
