import type { Batch, Plan } from '@berth/engine';
import { buildModel } from './model/build-model.ts';
import { checkPlan } from './plan/tentative-plan.ts';
import { placeAll } from './search/overflow-search.ts';

/**
 * Looks for a plan that places every job, regardless of cost, beginning with a plan that places some. Unlike a `Solver`
 * it is synchronous, and its budget is a number of steps, so its answer doesn't depend on the machine's speed.
 */
export function packAll(jobs: Omit<Batch, 'budgetMs'>, start: Plan): Plan | undefined {
  const batch = { ...jobs, budgetMs: Number.POSITIVE_INFINITY };
  const model = buildModel(batch, start);
  const placements = placeAll(model.problem, model.start);
  const plan = placements && checkPlan(batch, model.planOf(placements)).plan;
  return plan?.every(Boolean) ? plan : undefined;
}
