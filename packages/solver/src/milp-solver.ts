import { type Batch, type Entry, Overrun, type Plan, type Solution, type Solver, tiersOf } from './batch.ts';
import { buildModel, type Model } from './model/model.ts';
import { SearchThread } from './search-thread.ts';
import { now } from './time.ts';
import { checkingMs, onTrial } from './trial.ts';

/** Models the batch on this thread, searches on another, and turns the answer back into proposals. */
export class MilpSolver implements Solver {
  readonly name = 'milp';
  readonly #thread: SearchThread;

  /** Tests name another worker, to stand for one that crashes or hangs. */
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
    if (now() > deadline) throw new Overrun('spent its time on asking the rules about the hosts');
    if (model.problem.kinds.length === 0) return { plan: greedy };
    const finding = await this.#thread.search(model.problem, model.start, deadline - checkingMs(batch));
    if (!finding) throw new Overrun('found no plan in time');
    const plan = complete(batch, model, model.planOf(finding.seats), deadline);
    return { plan, gap: model.isWhole ? finding.gap : undefined };
  }

  close(): Promise<void> {
    return this.#thread.close();
  }
}

/**
 * Takes the planned jobs priority by priority. Those that the model left out, or that no longer pass, go to the
 * engine before the next priority takes anything. That covers what the model can't see: deep trees, a plugin's
 * rule that depends on the other placements, and changes to the fleet during the search.
 */
function complete(batch: Batch, model: Model, plan: Plan, deadline: number): Plan {
  const tiers = tiersOf(batch.jobs);
  return onTrial(batch, (trial) => {
    for (const tier of tiers) {
      const left = tier.filter((entry) => {
        const proposals = plan[entry[0]];
        return !proposals || trial.take(entry, proposals) !== undefined;
      });
      // Without time, the caller places what is left, last. That is too late only for a job above others.
      const cannotWait = ([index]: Entry): boolean =>
        tier !== tiers.at(-1) && (plan[index] !== undefined || !model.covers(index));
      for (const entry of left) if (now() < deadline || cannotWait(entry)) trial.place(entry);
    }
    return trial.result.plan;
  });
}
