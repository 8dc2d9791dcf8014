import { failEach, runScenario, startVirtualCluster, stepsOf, type VirtualCluster } from '@berth/simulator';
import type { Snapshot } from '@berth/state/backup';
import { expect, onTestFinished, test } from 'vitest';
import { cellWith } from '../../packages/cli/src/fleet/cell.fixture.ts';
import { copyOfCell, snapshotOfCell } from '../../packages/cli/src/fleet/cell-copy.ts';
import { fleetYaml, hostSheet } from '../../packages/cli/src/fleet/write-files.ts';
import { CN1, importedSite, mockSite, STORAGE } from './site.fixture.ts';

/** It adds a host of Berth's own that OpenStack has allocated on, a boot on OpenStack's host, and a report for that. */
async function mixedSite() {
  const site = await importedSite();
  await site.cluster.sendOne({ type: 'provider.inventory', provider: 'own', inventory: { VCPU: 8 } });
  await site.cluster.sendOne({ type: 'provider.inventory', provider: 'cn1', topology: { rack: 'r1' } });
  await site.cluster.sendOne({ type: 'boot', workload: 'web', resources: { VCPU: 1 }, hosts: { only: ['cn1'] } });
  const [{ uuid }] = (await site.ok('GET', '/resource_providers?name=own')).resource_providers;
  expect((await site.allocate({ [uuid]: { VCPU: 1 } })).status).toBe(204);
  async function* read(path: string): AsyncIterable<string> {
    yield await (await fetch(site.url + path)).text();
  }
  return { ...site, read };
}

async function start(from?: Snapshot): Promise<VirtualCluster> {
  const cluster = await startVirtualCluster({ from });
  onTestFinished(() => cluster.stop());
  return cluster;
}

/** The records of the fleet, without the fields that tell when and by which message each was made. */
async function recordsOf(cluster: VirtualCluster): Promise<unknown[]> {
  const omitted = ['id', 'arrival', 'adopted', 'claim', 'claimedAt', 'state', 'since'];
  const { entities } = await cluster.snapshot();
  return entities
    .filter(({ type }) => !['window', 'receipts', 'share', 'load', 'policy'].includes(type))
    .map((entity) => JSON.parse(JSON.stringify(entity, (key, value) => (omitted.includes(key) ? undefined : value))));
}

async function expectSameRecords(copy: VirtualCluster, cluster: VirtualCluster): Promise<void> {
  const [copied, records] = [await recordsOf(copy), await recordsOf(cluster)];
  expect(new Set(copied)).toEqual(new Set(records));
}

test('the export as a scenario has the same records', async () => {
  const { cluster, read } = await mixedSite();
  await cluster.sendOne({ type: 'provider.set', provider: 'cn1', status: 'draining' });
  await cluster.startAll();
  const copy = await start();
  for await (const text of read('/v1/export')) {
    const lines = text.trim().split('\n');
    for await (const event of runScenario(stepsOf(lines.map((where) => ({ value: JSON.parse(where), where }))), copy))
      expect(event.kind === 'result' ? event.result.status : event.kind).not.toMatch(/refused|invalid|failure/);
  }
  const comparable = async (cell: VirtualCluster) =>
    new Set(
      (await recordsOf(cell)).map((record) => {
        const { drain, ...rest } = record as { drain?: unknown; type: string; provider?: string; generation?: number };
        // Setting a status again raises the generation.
        return rest.type === 'identity' && /cn[12]/.test(rest.provider ?? '') ? { ...rest, generation: 0 } : rest;
      }),
    );
  expect(await comparable(copy)).toEqual(await comparable(cluster));
});

test('a restored backup, and the copy that a plan starts from, have the same records', async () => {
  const { cluster, read } = await mixedSite();
  await expectSameRecords(await start(await cluster.snapshot()), cluster);
  await expectSameRecords(await start(await snapshotOfCell(read('/v1/records'))), cluster);
});

test("a service that starts from the ledger's snapshot has the same records", async () => {
  const cluster = await startVirtualCluster({ snapshotAfterRecords: 1 });
  onTestFinished(() => cluster.stop());
  const { messages } = await mockSite().import();
  await cluster.sendTogether(messages);
  await cluster.advance(60);
  expect((await cluster.snapshot()).commit.snapshot).toBeDefined();
  await cluster.restart('placement-state');
  const workloads = [{ workload: mockSite().consumers[0]?.uuid, ifGeneration: 3, allocations: {} }];
  const providers = [{ provider: 'cn1', uuid: CN1, ifGeneration: 40 }];
  const result = await cluster.sendOne({ type: 'external.apply', managedBy: 'openstack', providers, workloads });
  expect(result.status).toBe('applied');
});

test('a simulated loss of a host restarts no managed workload, and counts none as stranded', async () => {
  const { cluster } = await mixedSite();
  await cluster.startAll();
  const totals = { restarted: 0, stranded: 0 };
  for await (const { restarted, stranded } of failEach(await cluster.snapshot(), 'host', {})) {
    totals.restarted += restarted;
    totals.stranded += stranded;
  }
  expect(totals).toEqual({ restarted: 0, stranded: 0 });
});

test("fleet files have none of OpenStack's providers, traits and aggregates", async () => {
  const { cluster, read, ok, set } = await mixedSite();
  const [{ uuid }] = (await ok('GET', '/resource_providers?name=own')).resource_providers;
  await set(uuid, 'aggregates', [STORAGE]);
  await set(uuid, 'traits', ['COMPUTE_STATUS_DISABLED']);
  await cluster.sendOne({ type: 'aggregate.set', aggregate: 'fast', providers: ['cn3'] });
  const { fleet } = (await copyOfCell(read('/v1/records?workloads=false'))).state;
  expect(hostSheet(fleet).text).toBe('name,cpus,aggregates\r\nown,8,\r\n');
  const yaml = fleetYaml(fleet);
  expect(yaml).not.toMatch(new RegExp(`cn1|cn2|pool|openstack|${STORAGE}`));
  expect((await (await cellWith()).apply({ 'fleet.yaml': yaml })).changes).toMatchObject([
    { name: 'own' },
    { name: 'fast' },
  ]);
});

test("applying fleet files changes none of OpenStack's providers, traits and aggregates", async () => {
  const { cluster, apply } = await cellWith();
  const aggregate = { type: 'aggregate.set', aggregate: STORAGE };
  await apply({ 'first.jsonl': [aggregate] });
  await cluster.sendTogether((await mockSite().import()).messages);
  const before = await recordsOf(cluster);
  const others = [
    { type: 'provider.inventory', provider: 'cn1', inventory: { VCPU: 1 } },
    { type: 'provider.capabilities', provider: 'gpu', source: 'openstack', capabilities: [] },
    { type: 'provider.set', provider: 'cn2', status: 'enabled' },
  ];
  const { warnings } = await apply({ 'second.jsonl': [...others, { ...aggregate, providers: ['cn2'] }] });
  expect(warnings).toMatchObject([{ message: expect.stringContaining('as openstack says what it has') }]);
  await apply({ 'third.jsonl': others }, { prune: true, adopt: true });
  expect(await recordsOf(cluster)).toEqual(before);
});
