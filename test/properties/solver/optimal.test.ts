import type { Batch, Plan } from '@berth/engine';
import { MilpSolver, solveBatch } from '@berth/solver';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Rng } from '../../harness/rng.ts';
import { FEATURES, type Feature, randomBatch } from './batches.ts';
import { bestObjective, compare, objectiveOf } from './brute-force.ts';

/** For a longer run: SOLVER_SEEDS=200. */
const SEEDS = Number(process.env.SOLVER_SEEDS ?? 5);

const solver = new MilpSolver();
beforeAll(() => solver.warmUp());
afterAll(() => solver.close());

async function expectOptimal(seed: number, featuresOf: (random: Rng) => Feature[]): Promise<void> {
  const random = new Rng(seed);
  const features = featuresOf(random);
  const instances = features.includes('NUMA') || features.includes('pools') ? 4 : 5;
  const batch = randomBatch(random, { hosts: random.between(2, 3), instances, features, budgetMs: 30_000 });
  const { plan, report } = await solveBatch(batch, solver);
  const [found, best] = [objectiveOf(batch, plan), bestObjective(batch)];
  const about = `seed ${seed} with ${features}`;
  expect(report.fallback, about).toBeUndefined();
  expect(found.admitted, about).toEqual(best.admitted);
  expect(found.cost, about).toBeCloseTo(best.cost, 3);
  expect(report.chosen.cost, about).toBeCloseTo(best.cost, 3);
  expect(report.gap, about).toBe(0);
}

describe('on a small batch, the solver matches brute force and proves optimality', () => {
  test.each(FEATURES)('with %s', async (feature) => {
    const first = 100_000 * (1 + FEATURES.indexOf(feature));
    for (let seed = first; seed < first + SEEDS; seed++) await expectOptimal(seed, () => [feature]);
  });

  test('with any mix of features', async () => {
    for (let seed = 0; seed < 5 * SEEDS; seed++) await expectOptimal(seed, (random) => random.subset(FEATURES, 0.5));
  });
});

test('on a larger batch, the plan is valid and no worse than placing the jobs one by one', async () => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const random = new Rng(seed);
    const options = {
      hosts: random.between(15, 40),
      instances: 60,
      features: random.subset(FEATURES, 0.5),
      budgetMs: 400,
    };
    const batch = randomBatch(random, options);
    const { plan, report } = await solveBatch(batch, solver);
    const objective = objectiveOf(batch, plan);
    expect(report.fallback?.cause ?? 'overrun', `seed ${seed}`).toBe('overrun');
    if (report.greedyFinished)
      expect(compare(objective, objectiveOf(batch, oneByOne(batch))), `seed ${seed}`).toBeGreaterThan(-1e-5);
  }
});

function oneByOne({ jobs, engine, fleet }: Batch): Plan {
  const releases: Array<() => void> = [];
  const plan = jobs.map(({ needs, count }) => {
    const placements = engine.find(needs, count);
    for (const proposal of placements ?? []) releases.push(fleet.addTentatively(proposal, needs.memberships));
    return placements;
  });
  for (const release of releases) release();
  return plan;
}
