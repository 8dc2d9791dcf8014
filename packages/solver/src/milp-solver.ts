import { type Batch, type Plan, type Solution, type Solver, SolverTimeoutError } from '@berth/engine';
import { buildModel, type Model } from './model/build-model.ts';
import { type IndexedJob, tiersOf } from './plan/jobs.ts';
import { estimatedCheckMs, withTentativePlan } from './plan/tentative-plan.ts';
import { SearchThread } from './search-thread.ts';
import { now } from './time/deadline.ts';

/**
 * The `milp` solver (mixed-integer linear programming, MIP for short). It builds the model on the main thread, searches
 * in a worker thread, and converts the result to proposals.
 */
export class MilpSolver implements Solver {
  readonly name = 'milp';
  readonly #thread: SearchThread;

  /** Tests pass another worker file to simulate a crash or a hang. */
  constructor(worker?: URL) {
    this.#thread = new SearchThread(worker);
  }

  warmUp(): Promise<void> {
    return this.#thread.warmUp();
  }

  async solve(batch: Batch, greedy: Plan): Promise<Solution> {
    if (batch.jobs.length === 0) return { plan: greedy };
    const deadline = now() + batch.budgetMs;
    const model = buildModel(batch, greedy);
    if (now() > deadline) throw new SolverTimeoutError('spent its time on asking the rules about the hosts');
    if (model.problem.jobClasses.length === 0) return { plan: greedy };
    const result = await this.#thread.search(model.problem, model.start, deadline - estimatedCheckMs(batch));
    if (!result) throw new SolverTimeoutError('found no plan in time');
    const plan = completePlan(batch, model, model.planOf(result.placements), deadline);
    return { plan, gap: model.isComplete ? result.gap : undefined };
  }

  close(): Promise<void> {
    return this.#thread.close();
  }
}

/**
 * Adds the planned jobs, highest priority first. Jobs that the model left out, or that fail the check, are placed
 * greedily before the next priority. This covers what the model can't express: deep provider trees, plugin rules that
 * depend on other placements, and fleet changes during the search.
 */
function completePlan(batch: Batch, model: Model, plan: Plan, deadline: number): Plan {
  const tiers = tiersOf(batch.jobs);
  return withTentativePlan(batch, (tentative) => {
    for (const tier of tiers) {
      const left = tier.filter((entry) => {
        const proposals = plan[entry[0]];
        return !proposals || tentative.tryAdd(entry, proposals) !== undefined;
      });
      // Past the deadline, the caller places the remaining jobs last. A higher priority must be placed now, or a lower
      // one takes its capacity.
      const cannotWait = ([index]: IndexedJob): boolean =>
        tier !== tiers.at(-1) && (plan[index] !== undefined || !model.covers(index));
      for (const entry of left) if (now() < deadline || cannotWait(entry)) tentative.placeGreedily(entry);
    }
    return tentative.result.plan;
  });
}
