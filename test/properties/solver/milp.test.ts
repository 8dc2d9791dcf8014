import type { Fleet } from '@berth/fleet';
import { type Job, MilpSolver, solveBatch } from '@berth/solver';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { batchOf, fleetWith, inventoryOf, jobOf } from './batches.ts';

const solver = new MilpSolver();
beforeAll(() => solver.warmUp());
afterAll(() => solver.close());

/** Only 5 + 3 + 2 and 4 + 3 + 3 fill two hosts of 10, and no greedy order finds that. */
function puzzle(scale = 1): Job[] {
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

/** Six of twelve devices are too many ways for the model. */
function deepJob(cores: number, priority: number): Job {
  return jobOf({ resources: { VCPU: cores }, parts: [{ resources: { GPU: 1 }, count: 6 }] }, priority);
}

test.each([1, 2 ** 49 + 1])('it fits what greedy cannot, in units of %d', async (scale) => {
  const { report } = await solveBatch(batchOf(twoHosts(scale), puzzle(scale)), solver);
  expect(report).toMatchObject({ greedy: { admitted: 5 }, chosen: { admitted: 6 }, gap: 0 });
});

test('it leaves the fleet as it was, also while it waits for the worker', async () => {
  const fleet = twoHosts();
  const usage = (): number[] => [...fleet.providers()].map(({ used, occupants }) => used.size + occupants);
  const solving = solveBatch(batchOf(fleet, puzzle()), solver);
  expect(usage()).toEqual([0, 0]);
  await solving;
  expect(usage()).toEqual([0, 0]);
});

test('it places elsewhere what a host that left during the search was to take', async () => {
  const fleet = fleetWith({ strategy: 'pack' }, { a: { VCPU: 20 }, b: { VCPU: 10 }, c: { VCPU: 11 } });
  const solving = solveBatch(batchOf(fleet, puzzle()), solver);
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

test('of equal jobs, those that came first are admitted', async () => {
  const jobs = [10, 10, 5, 5, 5, 5, 5].map((cores, index) =>
    jobOf({ resources: { VCPU: cores }, spec: index }),
  );
  const { plan } = await solveBatch(batchOf(twoHosts(), jobs), solver);
  expect(plan.map(Boolean)).toEqual([false, false, true, true, true, true, false]);
});

test('a job outside the model is placed in the same batch', async () => {
  const fleet = twoHosts();
  addGpuHost(fleet, 'g', 1);
  const { report } = await solveBatch(batchOf(fleet, [deepJob(1, 1), ...puzzle()]), solver);
  expect(report.chosen.admitted).toBe(7);
});

test('a job outside the model takes no room from a higher priority', async () => {
  const fleet = fleetWith({ strategy: 'pack' }, { a: { VCPU: 10 } });
  addGpuHost(fleet, 'g', 10);
  const { plan } = await solveBatch(batchOf(fleet, [...puzzle(), deepJob(1, -1)]), solver);
  expect(plan.map(Boolean)).toEqual([true, true, true, true, true, true, false]);
});

test('a job outside the model loses no room to a lower priority', async () => {
  const fleet = fleetWith({ strategy: 'pack' }, {});
  addGpuHost(fleet, 'g', 4);
  const [tooMany, small] = [jobOf({ resources: { VCPU: 3 } }, 2, 2), jobOf({ resources: { VCPU: 2 } })];
  const { plan } = await solveBatch(batchOf(fleet, [tooMany, deepJob(4, 1), small, small]), solver);
  expect(plan.map(Boolean)).toEqual([false, true, false, false]);
});

test("of two jobs that disagree about a group's terms, only the first is planned", async () => {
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
  const { report } = await solveBatch(batchOf(fleet, puzzle(7)), solver);
  expect(report.fallback).toBeUndefined();
  expect(report.chosen).toEqual({ admitted: 6, cost: expect.closeTo(1) });
});

test.each([
  ['no hosts', fleetWith({}, {}), puzzle()],
  ['no jobs', twoHosts(), []],
  ['no job that fits', twoHosts(), puzzle(11)],
])('a batch with %s gets an empty plan', async (_, fleet, jobs) => {
  const { report } = await solveBatch(batchOf(fleet, jobs), solver);
  expect(report.fallback).toBeUndefined();
  expect(report.chosen.admitted).toBe(0);
});
