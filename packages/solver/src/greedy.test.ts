import { Engine } from '@berth/engine';
import { Fleet, needsOf } from '@berth/state';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bestGreedy } from './greedy.ts';

/** Places 100 jobs of different shapes with a budget of one second, on a clock that only `engine.find` advances. */
function greedyAt(msFor: (job: number) => number) {
  let [ms, jobsDone] = [0, 0];
  const clock = vi.spyOn(process.hrtime, 'bigint').mockImplementation(() => BigInt(ms * 1e6));
  onTestFinished(() => clock.mockRestore());
  const fleet = new Fleet();
  fleet.apply({ type: 'provider', provider: 'h1', inventory: { VCPU: { total: 10_000 } } }, true);
  const engine = new Engine(fleet);
  const find = engine.find.bind(engine);
  engine.find = (needs, count) => {
    ms += msFor(jobsDone++);
    return find(needs, count);
  };
  const jobs = Array.from({ length: 100 }, (_, job) => ({
    needs: needsOf({ resources: { VCPU: job + 1 } }),
    count: 1,
  }));
  return { ...bestGreedy({ jobs, fleet, engine, budgetMs: 1000 }), ms };
}

test('a slow first job is left out of the time estimate', () => {
  expect(greedyAt((job) => (job === 0 ? 100 : 1))).toMatchObject({
    finished: true,
    quality: { placedJobs: [100] },
  });
});

test('greedy gives up early when it could not finish in half the budget', () => {
  expect(greedyAt(() => 10)).toMatchObject({ finished: false, ms: 70 });
});
