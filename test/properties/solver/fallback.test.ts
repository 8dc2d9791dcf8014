import { type Batch, type Plan, pluginsOf, type Solver } from '@berth/engine';
import { MilpSolver, solveBatch } from '@berth/solver';
import type { Proposal } from '@berth/state';
import { afterAll, describe, expect, test } from 'vitest';
import { batchOf, fleetWith, jobOf } from './batches.ts';

const SHORT_MS = 300;

/** A batch with one job of each size from 1 to `sizes`. */
function batchWith(sizes: number, budgetMs?: number): Batch {
  const fleet = fleetWith({ strategy: 'pack' }, { a: { VCPU: 20 }, b: { VCPU: 20 } });
  const jobs = Array.from({ length: sizes }, (_, index) => jobOf({ resources: { VCPU: index + 1 } }));
  return batchOf(fleet, jobs, budgetMs);
}

function on(host: string, cores: number, instance = 0): Proposal {
  return { instance, host, allocations: { [host]: { VCPU: cores } } };
}

function hostsIn(plan: Plan): Array<string | undefined> {
  return plan.map((proposals) => proposals?.[0]?.host);
}

function pluginWith(solve: Solver['solve']): Solver {
  return pluginsOf(new Map([['plugin.js', { solvers: [{ name: 'plugin', solve }] }]])).solvers[0];
}

describe("a plugin's solver", () => {
  test('falls back to greedy when it throws', async () => {
    const solver = pluginWith(() => {
      throw new Error('no licence');
    });
    const { plan, report } = await solveBatch(batchWith(2), solver);
    expect(hostsIn(plan)).toEqual(['a', 'a']);
    expect(report.fallback).toEqual({ cause: 'crash', message: 'solver plugin failed: no licence' });
  });

  test('times out when it never returns', async () => {
    const { report } = await solveBatch(
      batchWith(1, SHORT_MS),
      pluginWith(() => new Promise(() => undefined)),
    );
    expect(report.fallback?.cause).toBe('overrun');
    expect(report.chosen).toEqual(report.greedy);
  });

  test.each<[string, unknown]>([
    ['an unknown host', [[on('c', 1)], [on('b', 2)]]],
    ['other amounts than were asked for', [[on('b', 1)], [on('b', 1)]]],
    ['an instance too many', [[on('b', 1), on('b', 1, 1)], undefined]],
    ['a wrong instance number', [[on('b', 1, 7)], undefined]],
    ['too few entries', [[on('b', 1)]]],
    ['entries that are no proposals', [[null], 3]],
    ['a field that a claim may not have', [[{ ...on('b', 1), score: 1n }], [on('b', 2)]]],
    ['suppliers that are no list', [[{ ...on('b', 1), suppliers: null }], [on('b', 2)]]],
    ['nothing at all', undefined],
  ])('falls back when its plan has %s', async (_, wrong) => {
    const { plan, report } = await solveBatch(
      batchWith(2),
      pluginWith(async () => ({ plan: wrong as Plan })),
    );
    expect(report.fallback?.cause).toBe('wrong-plan');
    expect(hostsIn(plan)).toEqual(['a', 'a']);
  });

  test('falls back when its jobs fit separately but not together', async () => {
    const solver = pluginWith(async ({ jobs }) => ({ plan: jobs.map((_, index) => [on('a', index + 1)]) }));
    const { report } = await solveBatch(batchWith(6), solver);
    expect(report.fallback?.message).toContain('job 5 fails the check: capacity');
  });

  test('may modify its copy of the greedy plan without affecting the fallback', async () => {
    const solver = pluginWith(async (_, greedy) => {
      greedy[0][0].host = 'c';
      throw Object.create(null);
    });
    const { plan, report } = await solveBatch(batchWith(2), solver);
    expect(hostsIn(plan)).toEqual(['a', 'a']);
    expect(report.fallback?.cause).toBe('crash');
  });

  test('cannot reorder the jobs that its plan is matched to', async () => {
    const batch = batchWith(2);
    const solver = pluginWith(async ({ jobs }) => {
      jobs.reverse();
      return { plan: [[on('a', 2)], [on('a', 1)]] };
    });
    const { plan, report } = await solveBatch(batch, solver);
    expect(plan).toEqual([[on('a', 1)], [on('a', 2)]]);
    expect(report.fallback?.cause).toBe('crash');
  });

  test('loses to greedy when its plan is valid but worse', async () => {
    const solver = pluginWith(async () => ({ plan: [[on('a', 1)], [on('b', 2)]] }));
    const { plan, report } = await solveBatch(batchWith(2), solver);
    expect(hostsIn(plan)).toEqual(['a', 'a']);
    expect(report.fallback).toBeUndefined();
  });

  test('wins when a fleet change has invalidated the greedy plan', async () => {
    const solver = pluginWith(async ({ fleet }) => {
      fleet.apply({ type: 'condition', provider: 'a', status: 'disabled' }, true);
      return { plan: [[on('b', 1)], [on('b', 2)]] };
    });
    expect(hostsIn((await solveBatch(batchWith(2), solver)).plan)).toEqual(['b', 'b']);
  });
});

describe("the milp solver's worker", () => {
  const solver = new MilpSolver(new URL('faulty-worker.fixture.js', import.meta.url));
  afterAll(() => solver.close());

  test.each([
    ['exits', batchWith(1), 'crash'],
    ['throws', batchWith(2), 'crash'],
    ['hangs', batchWith(3, SHORT_MS), 'overrun'],
  ])('falls back to greedy when it %s, and is replaced', async (_, batch, cause) => {
    const { report } = await solveBatch(batch, solver);
    expect(report.fallback?.cause).toBe(cause);
    expect(report.chosen).toEqual(report.greedy);
    const next = await solveBatch(batchWith(5), solver);
    expect(next.report).toMatchObject({ gap: 0.5 });
  });

  test('still delivers the result that it found before it hung', async () => {
    const { report } = await solveBatch(batchWith(4, 2000), solver);
    expect(report.fallback).toBeUndefined();
    expect(report.gap).toBe(0.5);
  });

  test("falls back to greedy when it can't be loaded", async () => {
    const absent = new MilpSolver(new URL('absent.js', import.meta.url));
    expect((await solveBatch(batchWith(2), absent)).report.fallback?.cause).toBe('crash');
    await absent.close();
  });
});
