import { type Batch, type Entry, type Job, likenessOf, tiersOf } from './batch.ts';
import { beats } from './score.ts';
import { Strategy } from './strategy.ts';
import { LONGEST_STRETCH_MS, now } from './time.ts';
import { onTrial, type ScoredPlan } from './trial.ts';

/** Shares of the budget: the most that greedy gets, and how long it runs before its pace is judged. */
const MOST = 0.5;
const PROBATION = 0.05;
/** A second order is tried only after a first that took less than this share. */
const QUICK = 0.1;

export interface Greedy extends ScoredPlan {
  /** False when it stopped early, to leave the solver time. */
  readonly finished: boolean;
}

/** The better of the engine's answers for the jobs as they came, and for the largest first within each priority. */
export function bestGreedy(batch: Batch): Greedy {
  const started = now();
  const tiers = tiersOf(batch.jobs);
  const inTurn = placeInOrder(batch, tiers.flat(), Math.min(batch.budgetMs * MOST, LONGEST_STRETCH_MS));
  if (!inTurn.finished || now() - started > batch.budgetMs * QUICK) return inTurn;
  const strategy = new Strategy(batch);
  const sizes = batch.jobs.map(({ needs }) => strategy.sizeOf(needs));
  const order = tiers.flatMap((tier) => tier.toSorted(([a], [b]) => (sizes[b] ?? 0) - (sizes[a] ?? 0)));
  const bySize = placeInOrder(batch, order, Math.min(batch.budgetMs * QUICK, LONGEST_STRETCH_MS));
  return bySize.finished && beats(bySize.score, inTurn.score) ? bySize : inTurn;
}

function placeInOrder(batch: Batch, order: readonly Entry[], allowedMs: number): Greedy {
  const started = now();
  const pace = new Pace(batch.jobs);
  const isHopeless = (spentMs: number): boolean =>
    spentMs + (pace.measuredMs > batch.budgetMs * PROBATION ? pace.remainingMs : 0) > allowedMs;
  return onTrial(batch, (trial) => {
    for (const entry of order) {
      if (isHopeless(now() - started)) return { ...trial.result, finished: false };
      pace.time(entry[1], () => trial.place(entry));
    }
    return { ...trial.result, finished: true };
  });
}

interface Tally {
  left: number;
  done: number;
  spentMs: number;
}

/**
 * Foresees how long the rest will take. The first job of a shape may cost a scan of the fleet, so it counts apart.
 * The first of all says nothing: it pays for whatever the engine has yet to catch up on.
 */
class Pace {
  readonly #unseen: Set<string>;
  readonly #firsts: Tally;
  readonly #repeats: Tally;
  #hasBegun = false;

  constructor(jobs: readonly Job[]) {
    this.#unseen = new Set(jobs.map(likenessOf));
    this.#firsts = { left: this.#unseen.size, done: 0, spentMs: 0 };
    this.#repeats = { left: jobs.length - this.#unseen.size, done: 0, spentMs: 0 };
  }

  get measuredMs(): number {
    return this.#firsts.spentMs + this.#repeats.spentMs;
  }

  get remainingMs(): number {
    const foresee = ({ left, done, spentMs }: Tally): number => (done === 0 ? 0 : (left * spentMs) / done);
    return foresee(this.#firsts) + foresee(this.#repeats);
  }

  time(job: Job, work: () => void): void {
    const tally = this.#unseen.delete(likenessOf(job)) ? this.#firsts : this.#repeats;
    const started = now();
    work();
    tally.left -= 1;
    if (this.#hasBegun) {
      tally.spentMs += now() - started;
      tally.done += 1;
    }
    this.#hasBegun = true;
  }
}
