import { jsonBytes, LIMITS } from '@berth/api';
import { providerUid } from '@berth/api/instance-uid';
import { exportPlacement, importPlacement } from '@berth/openstack';
import { describe, expect, test } from 'vitest';
import { CN1, CN2, CN3, GPU, importedSite, mockSite, POOL, startSite, VM, VOLUME, WIDE } from './site.fixture.ts';

type Site = Awaited<ReturnType<typeof startSite>>;

/** Everything that the API shows but for the generations. */
async function contentOf({ endpoint }: Site): Promise<string> {
  const { messages } = await importPlacement(endpoint);
  return JSON.stringify(messages, (key, value) => (key.endsWith('Generation') ? undefined : value));
}

/** A new Placement or Berth can't be given this standard trait. */
function siteWithKnownNames() {
  const site = mockSite();
  for (const provider of site.providers) provider.traits = provider.traits?.filter((name) => !name.includes('LATER'));
  return site;
}

describe('moving in', () => {
  test('keeps UUIDs, generations, owners and unused names', async () => {
    const { ok, api, endpoint, messages } = await importedSite();
    expect(await ok('GET', `/resource_providers/${GPU}`)).toMatchObject({ name: 'gpu', parent_provider_uuid: CN1 });
    expect(await ok('GET', `/allocations/${VM}`)).toEqual({
      allocations: {
        [CN1]: { resources: { VCPU: 2 }, generation: 40 },
        [POOL]: { resources: { DISK_GB: 10 }, generation: 1 },
      },
      project_id: 'acme',
      user_id: 'someone',
      consumer_generation: 3,
      consumer_type: 'INSTANCE',
    });
    expect(await ok('GET', `/resource_providers/${CN2}/usages`)).toMatchObject({ usages: { VCPU: 3 } });
    for (const path of ['/traits/CUSTOM_UNUSED', '/traits/HW_FROM_A_LATER_RELEASE', '/resource_classes/CUSTOM_UNUSED'])
      expect((await api('GET', path)).status, path).toBeLessThan(300);
    expect(await importPlacement(endpoint)).toEqual({ messages, notes: [] });
  });

  test("lets Berth's boots use the rest, and the pools, but not a disabled host", async () => {
    const { cluster, endpoint } = await importedSite();
    const boot = (workload: string, resources: object) => cluster.sendOne({ type: 'boot', workload, resources });
    expect(await boot('a', { VCPU: 6, DISK_GB: 85 })).toMatchObject({ placements: [{ host: 'cn1' }] });
    expect(await boot('b', { VCPU: 1 })).toMatchObject({ status: 'refused' });
    expect((await cluster.providers()).find(({ provider }) => provider === 'cn2')?.status).toBe('disabled');
    expect((await importPlacement(endpoint)).notes.sort()).toEqual([
      expect.stringMatching(/"cn1".* has 8 VCPU in use, and its consumers come with 2.*Berth's own workloads/),
      expect.stringMatching(/"pool".* has 100 DISK_GB in use/),
    ]);
  });

  test('a second time is refused, and brings no deleted consumer back', async () => {
    const { cluster, ok, messages } = await importedSite();
    for (const consumer of [VM, WIDE, VOLUME]) await ok('DELETE', `/allocations/${consumer}`);
    expect(await cluster.sendTogether(messages)).toMatchObject([
      { status: 'refused', reason: { message: expect.stringContaining('another provider has the UUID') } },
    ]);
    expect(await cluster.workloads()).toEqual([]);
  });

  test('takes a large site in few messages, and puts nothing on a provider that had the name before', async () => {
    const site = mockSite();
    const holds = { [POOL]: { DISK_GB: 1 } };
    const project = 'p'.repeat(250);
    site.providers = site.providers.filter(({ uuid }) => uuid === POOL);
    site.consumers = Array.from({ length: 40 }, (_, index) => ({ uuid: providerUid(`${index}`), holds, project }));
    for (const consumer of site.consumers) consumer.type = 'T'.repeat(60_000);
    const { messages } = await site.import();
    expect(messages).toHaveLength(3);
    expect(Math.max(...messages.map(jsonBytes))).toBeLessThan(LIMITS.messageBytes);

    const { cluster } = await startSite();
    await cluster.sendOne({ type: 'provider.inventory', provider: 'pool', inventory: { DISK_GB: 100 } });
    const results = await cluster.sendTogether(messages);
    expect(results.map(({ status }) => status)).toEqual(['refused', 'refused', 'refused']);
    expect(results[0]?.reason?.message).toBe('another provider is named pool');
    await cluster.sendOne({ type: 'provider.delete', provider: 'pool' });
    await cluster.sendTogether(messages);
    expect(await cluster.workloads()).toHaveLength(40);
  });
});

describe('moving back', () => {
  test('copies everything, also what no longer fits, and gives SQL for the generations', async () => {
    const [source, target] = [await importedSite(siteWithKnownNames()), await startSite()];
    const { generationSql, ...result } = await exportPlacement(source.endpoint, target.endpoint);
    expect(result).toEqual({ providers: 5, consumers: 3, notes: [] });
    expect(await contentOf(target)).toEqual(await contentOf(source));
    expect(generationSql).toContain(
      `UPDATE resource_providers SET generation = 40 WHERE uuid = '${CN1}' AND generation < 40;`,
    );
  });

  test('continues a copy that stopped, even between the allocations and the last inventories', async () => {
    const [source, target] = [await importedSite(siteWithKnownNames()), await startSite()];
    await exportPlacement(source.endpoint, target.endpoint);
    const total = 2 ** 31 - 1;
    await target.set(CN2, 'inventories', { VCPU: { total, allocation_ratio: 1024 } });
    await target.ok('DELETE', `/allocations/${VM}`);
    await target.ok('DELETE', `/resource_providers/${CN3}`);
    await target.set(GPU, 'traits', []);
    await exportPlacement(source.endpoint, target.endpoint);
    expect(await contentOf(target)).toEqual(await contentOf(source));
  });

  test.for<[string, (target: Site) => Promise<unknown>]>([
    ['provider "other"', (target) => target.addProvider('other')],
    ['provider "cn1"', (target) => target.set(CN1, 'inventories', { VCPU: { total: 9 } })],
    ['consumer', (target) => target.allocate({ [CN1]: { VCPU: 1 } })],
  ])('refuses a target that differs in a %s, and writes nothing', async ([what, change]) => {
    const [source, target] = [await importedSite(), await importedSite(siteWithKnownNames())];
    await target.ok('DELETE', `/allocations/${VM}`);
    await change(target);
    const { messages } = await importPlacement(target.endpoint);
    await expect(exportPlacement(source.endpoint, target.endpoint)).rejects.toThrow(`be empty, but it has the ${what}`);
    expect((await importPlacement(target.endpoint)).messages).toEqual(messages);
  });

  test('leaves out what Placement has no name or number for', async () => {
    const [source, target] = [await startSite(), await startSite()];
    const inventory = { VCPU: 4, GPU: 1, DISK_GB: 2 ** 40 };
    await source.cluster.sendOne({ type: 'provider.inventory', provider: 'h'.repeat(201), inventory });
    const { notes } = await exportPlacement(source.endpoint, target.endpoint);
    expect(notes.map((note) => /loses its (\w+)/.exec(note)?.[1]).sort()).toEqual(['DISK_GB', 'GPU', 'name']);
    expect(await target.cluster.providers()).toMatchObject([{ inventory: { VCPU: { total: 4 } } }]);
  });
});
