import { type Batch, MilpSolver, type Plan, solveBatch } from '@berth/solver';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Dice } from '../../peers/dice.ts';
import { FEATURES, type Feature, randomBatch } from './batches.ts';
import { bestWorth, compare, worthOf } from './brute-force.ts';

/** For a longer run: SOLVER_SEEDS=200. */
const SEEDS = Number(process.env.SOLVER_SEEDS ?? 5);

const solver = new MilpSolver();
beforeAll(() => solver.warmUp());
afterAll(() => solver.close());

async function expectOptimal(seed: number, featuresOf: (dice: Dice) => Feature[]): Promise<void> {
  const dice = new Dice(seed);
  const features = featuresOf(dice);
  const instances = features.includes('NUMA') || features.includes('pools') ? 4 : 5;
  const batch = randomBatch(dice, { hosts: dice.between(2, 3), instances, features, budgetMs: 30_000 });
  const { plan, report } = await solveBatch(batch, solver);
  const [found, best] = [worthOf(batch, plan), bestWorth(batch)];
  const about = `seed ${seed} with ${features}`;
  expect(report.fallback, about).toBeUndefined();
  expect(found.admitted, about).toEqual(best.admitted);
  expect(found.cost, about).toBeCloseTo(best.cost, 3);
  expect(report.chosen.cost, about).toBeCloseTo(best.cost, 3);
  expect(report.gap, about).toBe(0);
}

describe('on a small batch, the solver equals brute force and proves it', () => {
  test.each(FEATURES)('with %s', async (feature) => {
    const first = 100_000 * (1 + FEATURES.indexOf(feature));
    for (let seed = first; seed < first + SEEDS; seed++) await expectOptimal(seed, () => [feature]);
  });

  test('with any mix of them', async () => {
    for (let seed = 0; seed < 5 * SEEDS; seed++)
      await expectOptimal(seed, (dice) => dice.some(FEATURES, 0.5));
  });
});

test('on a larger batch, the plan is valid and no worse than placing the jobs one by one', async () => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const dice = new Dice(seed);
    const recipe = {
      hosts: dice.between(15, 40),
      instances: 60,
      features: dice.some(FEATURES, 0.5),
      budgetMs: 400,
    };
    const batch = randomBatch(dice, recipe);
    const { plan, report } = await solveBatch(batch, solver);
    const worth = worthOf(batch, plan);
    expect(report.fallback?.cause ?? 'overrun', `seed ${seed}`).toBe('overrun');
    if (report.greedyFinished)
      expect(compare(worth, worthOf(batch, oneByOne(batch))), `seed ${seed}`).toBeGreaterThan(-1e-5);
  }
});

function oneByOne({ jobs, engine, fleet }: Batch): Plan {
  const releases: Array<() => void> = [];
  const plan = jobs.map(({ needs, count }) => {
    const decision = engine.place(needs, count);
    if (!('placements' in decision)) return undefined;
    releases.push(...decision.placements.map((proposal) => fleet.hold(proposal, needs.memberships)));
    return decision.placements;
  });
  for (const release of releases) release();
  return plan;
}
