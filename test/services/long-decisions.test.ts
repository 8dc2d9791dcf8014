import { Engine } from '@berth/engine';
import { startVirtualCluster } from '@berth/simulator';
import { expect, onTestFinished, test, vi } from 'vitest';

const boot = (workload: string, count: number, fields = {}) => ({
  type: 'boot',
  workload,
  count,
  resources: { VCPU: 4 },
  ...fields,
});

/** A cell of 100 hosts, each with room for one instance. Once `onSlice` is set, time passes during a search. */
async function slowCell() {
  const cluster = await startVirtualCluster();
  onTestFinished(() => cluster.stop());
  const hosts = Array.from({ length: 100 }, (_, index) => [`h${index}`, { VCPU: 4 }]);
  await cluster.sendTogether(
    [...hosts, ['other', { MEMORY_MB: 1e6 }]].map(([provider, inventory]) => ({
      type: 'provider.inventory',
      provider,
      inventory,
    })),
  );
  const cell = { cluster, onSlice: undefined as ((slice: number) => object | undefined) | undefined, slices: 0 };
  const [now, within] = [cluster.clock.now.bind(cluster.clock), Engine.prototype.within];
  let [skewMs, isSearching] = [0, false];
  vi.spyOn(cluster.clock, 'now').mockImplementation(() => {
    if (isSearching) skewMs += 4;
    return now() + skewMs;
  });
  vi.spyOn(Engine.prototype, 'within').mockImplementation(function (this: Engine, search, work) {
    isSearching = cell.onSlice !== undefined;
    try {
      return within.call(this, search, work);
    } catch (sliceEnded) {
      const request = cell.onSlice?.(++cell.slices);
      if (request)
        void cluster.log.append([{ topic: 'requests', key: request.workload, value: JSON.stringify(request) }]);
      throw sliceEnded;
    } finally {
      isSearching = false;
    }
  });
  return cell;
}

const releaseAt = (wanted: number) => (slice: number) =>
  slice === wanted ? { type: 'release', workload: 'old' } : undefined;

test('a boot is not refused for lack of room that came free between its slices', async () => {
  const cell = await slowCell();
  await cell.cluster.sendOne(boot('old', 50));
  cell.onSlice = releaseAt(4);
  expect(await cell.cluster.sendOne(boot('big', 60, { tenant: 'a' }))).toMatchObject({ status: 'placed' });
  expect(cell.slices).toBeGreaterThan(4);
});

test('a boot evicts nothing if enough room came free between its slices', async () => {
  const cell = await slowCell();
  await cell.cluster.sendTogether([boot('low', 50), boot('old', 50, { priority: 9 })]);
  cell.onSlice = releaseAt(20);
  const { status, evicts } = await cell.cluster.sendOne(boot('big', 40, { priority: 5, tenant: 'a' }));
  expect([status, evicts]).toEqual(['placed', undefined]);
  expect(cell.slices).toBeGreaterThan(20);
});

test("a long preemption ends although another tenant's boots never do", async () => {
  const cell = await slowCell();
  await cell.cluster.sendOne(boot('low', 100, { priority: -1 }));
  const small = { resources: { MEMORY_MB: 1 }, tenant: 'b' };
  cell.onSlice = (slice) => boot(`small${slice}`, 1, small);
  const results = await cell.cluster.sendTogether([
    boot('brief', 1, { ...small, priority: -1 }),
    { type: 'release', workload: 'brief' },
    boot('big', 40, { tenant: 'a' }),
  ]);
  expect(results[2]).toMatchObject({ status: 'placed', evicts: expect.objectContaining({ length: 40 }) });
});

test("a long search lets another tenant's lower priority pass, but not its own", async () => {
  const cell = await slowCell();
  const small = (workload: string, tenant: string) => boot(workload, 1, { resources: { MEMORY_MB: 1 }, tenant });
  cell.onSlice = (slice) => [small('own', 'a'), small('other', 'b')][slice - 1];
  await cell.cluster.sendOne(boot('big', 100, { priority: 5, tenant: 'a' }));
  await cell.cluster.advance(1);
  const claimOf = ({ instances }) => Number(instances[0].claim.slice(1));
  const inOrder = (await cell.cluster.workloads()).sort((a, b) => claimOf(a) - claimOf(b));
  expect(inOrder.map(({ workload }) => workload)).toEqual(['other', 'big', 'own']);
});

test('a move in slices takes the room that a release just before it frees', async () => {
  const cell = await slowCell();
  await cell.cluster.sendTogether([boot('old', 99), boot('mover', 1)]);
  await cell.cluster.restart('scheduler');
  cell.onSlice = () => undefined;
  const results = await cell.cluster.sendTogether([
    { type: 'release', workload: 'old' },
    { type: 'move', workload: 'mover' },
  ]);
  expect(results.map(({ status }) => status)).toEqual(['released', 'moving']);
  expect(cell.slices).toBeGreaterThan(0);
});

test('the boots of a dry batch compete with each other, although one of their tenants must wait for its turn', async () => {
  const { cluster } = await slowCell();
  const dry = (workload: string, tenant: string) => ({ workload, tenant, count: 40, resources: { VCPU: 4 } });
  const [, batch] = await cluster.sendTogether([
    boot('many', 700, { resources: { MEMORY_MB: 1 }, tenant: 'a', priority: 1 }),
    { type: 'batch', dryRun: true, boots: [dry('x1', 'b'), dry('x2', 'b'), dry('x3', 'a')] },
  ]);
  expect(batch.boots.map(({ status }) => status)).toEqual(['placed', 'placed', 'refused']);
});
