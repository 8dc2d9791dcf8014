import type { Definition } from '@berth/api';
import { Engine, type Job } from '@berth/engine';
import { MilpSolver, solveBatch } from '@berth/solver';
import type { Fleet } from '@berth/state';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { buildModel } from '../../../packages/solver/src/model/build-model.ts';
import { batchOf, fleetWith, inventoryOf, jobOf } from './batches.ts';
import { byZone, member, ONE_CORE, zonedFleet } from './zones.ts';

const solver = new MilpSolver();
beforeAll(() => solver.warmUp());
afterAll(() => solver.close());

/** Only 5 + 3 + 2 and 4 + 3 + 3 fill two hosts of 10, and no greedy order finds that. */
function hardPacking(scale = 1): Job[] {
  return [5, 4, 3, 3, 3, 2].map((cores) => jobOf({ resources: { VCPU: cores * scale } }));
}

function twoHosts(scale = 1): Fleet {
  return fleetWith({ strategy: 'pack' }, { a: { VCPU: 10 * scale }, b: { VCPU: 10 * scale } });
}

function addGpuHost(fleet: Fleet, provider: string, cores: number): void {
  const children = Array.from({ length: 12 }, (_, gpu) => ({
    provider: `${provider}/${gpu}`,
    inventory: inventoryOf({ GPU: 1 }),
  }));
  fleet.apply({ type: 'provider', provider, inventory: inventoryOf({ VCPU: cores }), children }, true);
}

/** Choosing six of twelve devices gives too many options for the model. */
function unmodelledJob(cores: number, priority: number): Job {
  return jobOf({ resources: { VCPU: cores }, parts: [{ resources: { GPU: 1 }, count: 6 }] }, priority);
}

test.each([1, 2 ** 49 + 1])('the solver fits a batch that greedy cannot, in units of %d', async (scale) => {
  const { report } = await solveBatch(batchOf(twoHosts(scale), hardPacking(scale)), solver);
  expect(report).toMatchObject({ greedy: { admitted: 5 }, chosen: { admitted: 6 }, gap: 0 });
});

test('the solver keeps each instance on the fewest NUMA nodes, where greedy divides one', async () => {
  const fleet = fleetWith({ strategy: 'pack' }, {});
  for (const [provider, VCPU] of Object.entries({ a: 10, b: 11 })) {
    const children = [0, 1].map((node) => ({ provider: `${provider}/${node}`, inventory: inventoryOf({ VCPU }) }));
    fleet.apply({ type: 'provider', provider, children }, true);
    for (const node of children)
      fleet.apply({ type: 'capabilities', ...node, source: 'agent', capabilities: ['hw:numa:node'] }, true);
  }
  const { plan, report } = await solveBatch(
    batchOf(fleet, [jobOf({ resources: { VCPU: 22 } }), ...hardPacking()]),
    solver,
  );
  expect(report.improved).toBe(true);
  expect(plan.map((placed) => Object.keys(placed?.[0]?.allocations ?? {}).length)).toEqual([2, 1, 1, 1, 1, 1, 1]);
});

test('the solver leaves the fleet unchanged, also while it waits for the worker', async () => {
  const fleet = twoHosts();
  const usage = (): number[] => [...fleet.providers()].map(({ used, occupants }) => used.size + occupants);
  const solving = solveBatch(batchOf(fleet, hardPacking()), solver);
  expect(usage()).toEqual([0, 0]);
  await solving;
  expect(usage()).toEqual([0, 0]);
});

test('jobs planned for a host that is removed during the search are placed elsewhere', async () => {
  const fleet = fleetWith({ strategy: 'pack' }, { a: { VCPU: 20 }, b: { VCPU: 10 }, c: { VCPU: 11 } });
  const solving = solveBatch(batchOf(fleet, hardPacking()), solver);
  fleet.apply({ type: 'provider', provider: 'a' }, false);
  const { plan, report } = await solving;
  expect(report.fallback).toBeUndefined();
  expect(new Set(plan.flatMap((proposals) => proposals?.[0]?.host ?? []))).toEqual(new Set(['b', 'c']));
});

test('one job of a higher priority outweighs any number of a lower one', async () => {
  const small = Array.from({ length: 30 }, () => jobOf({ resources: { VCPU: 1 } }));
  const { plan, report } = await solveBatch(
    batchOf(twoHosts(), [jobOf({ resources: { VCPU: 10 } }, 1), ...small]),
    solver,
  );
  expect(plan[0]).toBeDefined();
  expect(report.chosen.admitted).toBe(11);
});

test('among equal jobs, the earliest are admitted', async () => {
  const jobs = [10, 10, 5, 5, 5, 5, 5].map((cores, index) => jobOf({ resources: { VCPU: cores }, spec: index }));
  const { plan } = await solveBatch(batchOf(twoHosts(), jobs), solver);
  expect(plan.map(Boolean)).toEqual([false, false, true, true, true, true, false]);
});

test('a job outside the model is placed in the same batch', async () => {
  const fleet = twoHosts();
  addGpuHost(fleet, 'g', 1);
  const { report } = await solveBatch(batchOf(fleet, [unmodelledJob(1, 1), ...hardPacking()]), solver);
  expect(report.chosen.admitted).toBe(7);
});

test('a job outside the model takes no capacity from a higher priority', async () => {
  const fleet = fleetWith({ strategy: 'pack' }, { a: { VCPU: 10 } });
  addGpuHost(fleet, 'g', 10);
  const { plan } = await solveBatch(batchOf(fleet, [...hardPacking(), unmodelledJob(1, -1)]), solver);
  expect(plan.map(Boolean)).toEqual([true, true, true, true, true, true, false]);
});

test('a job outside the model loses no capacity to a lower priority', async () => {
  const fleet = fleetWith({ strategy: 'pack' }, {});
  addGpuHost(fleet, 'g', 4);
  const [tooMany, small] = [jobOf({ resources: { VCPU: 3 } }, 2, 2), jobOf({ resources: { VCPU: 2 } })];
  const { plan } = await solveBatch(batchOf(fleet, [tooMany, unmodelledJob(4, 1), small, small]), solver);
  expect(plan.map(Boolean)).toEqual([false, true, false, false]);
});

test('of two jobs that define a group differently, only the first is planned', async () => {
  const jobs = (['affinity', 'anti-affinity'] as const).map((policy) =>
    jobOf({ resources: { VCPU: 1 }, groups: [{ name: 'g', policy }] }),
  );
  const { plan, report } = await solveBatch(batchOf(twoHosts(), jobs), solver);
  expect(plan.map(Boolean)).toEqual([true, false]);
  expect(report.fallback).toBeUndefined();
});

test('without limits on capacity, everything goes on one host', async () => {
  const fleet = twoHosts();
  fleet.apply({ type: 'policy', policy: { strategy: 'pack', limitCapacity: false } }, true);
  const { report } = await solveBatch(batchOf(fleet, hardPacking(7)), solver);
  expect(report.fallback).toBeUndefined();
  expect(report.chosen).toEqual({ admitted: 6, cost: expect.closeTo(1) });
});

test.each([
  ['no hosts', fleetWith({}, {}), hardPacking()],
  ['no jobs', twoHosts(), []],
  ['no job that fits', twoHosts(), hardPacking(11)],
])('a batch with %s gets an empty plan', async (_, fleet, jobs) => {
  const { report } = await solveBatch(batchOf(fleet, jobs), solver);
  expect(report.fallback).toBeUndefined();
  expect(report.chosen.admitted).toBe(0);
});

function hostsOf(count: number, totalsOf = (_: number) => ({ VCPU: 10 })): Fleet {
  const hosts = Array.from({ length: count }, (_, index) => [`h${index}`, totalsOf(index)]);
  return fleetWith({ strategy: 'pack' }, Object.fromEntries(hosts));
}

test.each([0, 1])('the solver uses no empty host while a host in another shard has free capacity (%d)', async (own) => {
  const fleet = hostsOf(8, () => ({ VCPU: 20 }));
  fleet.addTentatively({ host: 'h0', allocations: { h0: { VCPU: 1 } } }, []);
  const shard = { partitions: [own], partitionCount: 2 };
  const jobs = hardPacking()
    .slice(1)
    .map(({ needs, count }) => ({ needs: { ...needs, shard }, count }));
  const { plan, report } = await solveBatch(batchOf(fleet, jobs), solver);
  expect(plan.map((proposals) => proposals?.[0].host)).toEqual(Array(5).fill('h0'));
  expect(report.gap).toBe(0);
});

test('two schedulers choose different hosts among equal ones', async () => {
  const [first, second] = [new Set(), new Set()];
  for (const [own, hosts] of [first, second].entries()) {
    const shard = { partitions: [own], partitionCount: 2 };
    const jobs = hardPacking().map(({ needs, count }) => ({ needs: { ...needs, shard }, count }));
    const { plan } = await solveBatch(batchOf(hostsOf(16), jobs), solver);
    for (const proposals of plan) hosts.add(proposals?.[0].host);
  }
  expect([first.size, second.size, new Set([...first, ...second]).size]).toEqual([2, 2, 4]);
});

test("a plugin's ofPicks is evaluated on each host, even on hosts with equal hardware", async () => {
  const fleet = hostsOf(6);
  const ofPicks = ([{ provider }]) => Number(!['h3', 'h5'].includes(provider.name));
  const engine = new Engine(fleet, [{ name: 'wear', shape: () => null, ofPicks }]);
  const { plan } = await solveBatch({ ...batchOf(fleet, hardPacking()), engine }, solver);
  expect(new Set(plan.map((proposals) => proposals?.[0].host))).toEqual(new Set(['h3', 'h5']));
});

test('hosts that differ only in capacity above the largest request share their options', () => {
  const fleet = hostsOf(5, (index) => ({ VCPU: 10 + index }));
  const { hostClasses } = buildModel(batchOf(fleet, hardPacking()), []).problem;
  expect(hostClasses).toHaveLength(5);
  expect(new Set(hostClasses.map(({ options }) => options)).size).toBe(1);
});

test('a slow rule is no longer evaluated once the budget is spent', async () => {
  const fleet = hostsOf(20);
  const asked = new Set();
  const ofHost = (_, needs) => {
    asked.add(needs);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    return 0;
  };
  const jobs = Array.from({ length: 100 }, (_, hints) => jobOf({ resources: { VCPU: 1 }, hints }));
  const batch = { fleet, jobs, engine: new Engine(fleet, [{ name: 'slow', ofHost }]), budgetMs: 200 };
  await expect(solver.solve(batch, [])).rejects.toThrow('spent its time on asking the rules');
  expect(asked.size).toBeLessThan(20);
});

/** The boots in each zone when the solver plans them without a greedy plan to start from. */
async function solvedByZone(fleet: Fleet, definition: Definition, boots: number): Promise<Record<string, number>> {
  const jobs = Array.from({ length: boots }, () => jobOf(definition));
  const { plan } = await solver.solve(batchOf(fleet, jobs), []);
  return byZone(plan.flatMap((placements) => placements?.map(({ host }) => host) ?? []));
}

test.for(['spread', 'pack'] as const)(
  'under %s, soft rules outweigh the strategy and a scarce class',
  async (strategy) => {
    const fleet = zonedFleet({ strategy }, { a: { VCPU: 30 }, b: { VCPU: 12, GPU: 1 }, c: { VCPU: 2 } });
    expect(await solvedByZone(fleet, member('anti-affinity'), 22)).toEqual({ a: 10, b: 10, c: 2 });
    expect(await solvedByZone(fleet, member('affinity'), 33)).toEqual({ a: 30, b: 3 });
  },
);

test.for(['spread', 'pack'] as const)(
  'under %s, a GPU host is filled after a plain one, and a flapping host last',
  async (strategy) => {
    const fleet = zonedFleet({ strategy }, { f: { VCPU: 64 }, g: { VCPU: 4, GPU: 1 }, p: { VCPU: 2 } });
    fleet.apply({ type: 'condition', provider: 'f', flappingUntil: 1 }, true);
    expect(await solvedByZone(fleet, ONE_CORE, 3)).toEqual({ p: 2, g: 1 });
    expect(await solvedByZone(fleet, ONE_CORE, 7)).toEqual({ p: 2, g: 4, f: 1 });
  },
);
