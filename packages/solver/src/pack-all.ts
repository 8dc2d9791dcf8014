import type { Steps } from '@berth/base';
import type { Batch, Plan } from '@berth/engine';
import { buildModel } from './model/build-model.ts';
import { checkPlan } from './plan/tentative-plan.ts';
import { placeAll } from './search/overflow-search.ts';

/**
 * Looks for a plan that places every job, regardless of cost, beginning with a plan that places some. Unlike a `Solver`
 * it runs on this thread, and its budget is a number of steps, so its answer doesn't depend on the machine's speed. It
 * reads the fleet only inside `withJobs`, which may decline, and between its steps the fleet may change.
 */
export function* packAll(
  withJobs: <Result>(work: (jobs: Omit<Batch, 'budgetMs'>) => Result) => Result | undefined,
  start: Plan,
): Steps<Plan | undefined> {
  const budgetMs = Number.POSITIVE_INFINITY;
  const model = withJobs((jobs) => buildModel({ ...jobs, budgetMs }, start));
  const placements = model && (yield* placeAll(model.problem, model.start));
  const plan = placements && withJobs((jobs) => checkPlan({ ...jobs, budgetMs }, model.planOf(placements)).plan);
  return plan?.every(Boolean) ? plan : undefined;
}
