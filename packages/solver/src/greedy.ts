import type { Batch, Job } from '@berth/engine';
import { BatchStrategy } from './plan/batch-strategy.ts';
import { type IndexedJob, jobKeyOf, tiersOf } from './plan/jobs.ts';
import { type EvaluatedPlan, withTentativePlan } from './plan/tentative-plan.ts';
import { beats } from './search/problem.ts';
import { MAX_BLOCKING_MS, now } from './time/deadline.ts';

/** Fractions of the budget: the most that greedy may use, and how long it runs before its time estimate counts. */
const MAX_BUDGET_SHARE = 0.5;
const WARM_UP_SHARE = 0.05;
/** The second ordering is tried only if the first took less than this fraction of the budget. */
const SECOND_ORDER_SHARE = 0.1;

export interface GreedyResult extends EvaluatedPlan {
  /** False if greedy stopped early to leave time for the solver. */
  readonly finished: boolean;
}

/** Returns the better of two greedy plans: in arrival order, and largest first within each priority. */
export function bestGreedy(batch: Batch): GreedyResult {
  const started = now();
  const tiers = tiersOf(batch.jobs);
  const byArrival = placeInOrder(batch, tiers.flat(), Math.min(batch.budgetMs * MAX_BUDGET_SHARE, MAX_BLOCKING_MS));
  if (!byArrival.finished || now() - started > batch.budgetMs * SECOND_ORDER_SHARE) return byArrival;
  const strategy = new BatchStrategy(batch);
  const sizes = batch.jobs.map(({ needs }) => strategy.sizeOf(needs));
  const order = tiers.flatMap((tier) => tier.toSorted(([a], [b]) => (sizes[b] ?? 0) - (sizes[a] ?? 0)));
  const bySize = placeInOrder(batch, order, Math.min(batch.budgetMs * SECOND_ORDER_SHARE, MAX_BLOCKING_MS));
  return bySize.finished && beats(bySize.quality, byArrival.quality) ? bySize : byArrival;
}

function placeInOrder(batch: Batch, order: readonly IndexedJob[], allowedMs: number): GreedyResult {
  const started = now();
  const estimator = new TimeEstimator(batch.jobs);
  const wouldOverrun = (spentMs: number): boolean =>
    spentMs + (estimator.measuredMs > batch.budgetMs * WARM_UP_SHARE ? estimator.remainingMs : 0) > allowedMs;
  return withTentativePlan(batch, (tentative) => {
    for (const entry of order) {
      if (wouldOverrun(now() - started)) return { ...tentative.result, finished: false };
      estimator.time(entry[1], () => tentative.placeGreedily(entry));
    }
    return { ...tentative.result, finished: true };
  });
}

interface Timings {
  left: number;
  done: number;
  spentMs: number;
}

/**
 * Estimates the time for the remaining jobs. The first job of each shape may scan the fleet, so these are timed
 * separately. The very first job is not counted, because it also pays for the engine's pending cache updates.
 */
class TimeEstimator {
  readonly #unseen: Set<string>;
  readonly #firsts: Timings;
  readonly #repeats: Timings;
  #hasBegun = false;

  constructor(jobs: readonly Job[]) {
    this.#unseen = new Set(jobs.map(jobKeyOf));
    this.#firsts = { left: this.#unseen.size, done: 0, spentMs: 0 };
    this.#repeats = { left: jobs.length - this.#unseen.size, done: 0, spentMs: 0 };
  }

  get measuredMs(): number {
    return this.#firsts.spentMs + this.#repeats.spentMs;
  }

  get remainingMs(): number {
    const estimate = ({ left, done, spentMs }: Timings): number => (done === 0 ? 0 : (left * spentMs) / done);
    return estimate(this.#firsts) + estimate(this.#repeats);
  }

  time(job: Job, work: () => void): void {
    const timings = this.#unseen.delete(jobKeyOf(job)) ? this.#firsts : this.#repeats;
    const started = now();
    work();
    timings.left -= 1;
    if (this.#hasBegun) {
      timings.spentMs += now() - started;
      timings.done += 1;
    }
    this.#hasBegun = true;
  }
}
