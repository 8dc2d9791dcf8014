import type { Proposal } from '@berth/contracts';
import { type Host, objectionTo, verify } from '@berth/fleet';
import { type Batch, type Entry, type Job, likenessOf, type Plan, priorityOf } from './batch.ts';
import { costsOf, picksIn, type Rule } from './rules.ts';
import type { Score } from './score.ts';
import { Strategy } from './strategy.ts';

const CHECK_MS_PER_INSTANCE = 0.02;

export interface ScoredPlan {
  readonly plan: Plan;
  readonly score: Score;
}

/** About how long it takes to put a whole plan on trial. */
export function checkingMs({ jobs }: Batch): number {
  return CHECK_MS_PER_INSTANCE * jobs.reduce((instances, { count }) => instances + count, 0);
}

/** Runs the work on a trial, and then leaves the fleet as it was. The work must not await. */
export function onTrial<Value>(batch: Batch, work: (trial: PlanTrial) => Value): Value {
  const trial = new PlanTrial(batch);
  try {
    return work(trial);
  } finally {
    trial.releaseFrom(0);
  }
}

/** A plan in the making. The fleet holds the jobs that have a place so far, so each is judged after the others. */
export class PlanTrial {
  readonly #batch: Batch;
  readonly #strategy: Strategy;
  readonly #costs: readonly Rule[];
  readonly #plan: Array<readonly Proposal[] | undefined>;
  readonly #admitted: Map<number, number>;
  readonly #releases: Array<() => void> = [];
  /** Room only shrinks during a trial, so what didn't fit once needs no second search. */
  readonly #misfits = new Set<string>();
  #cost = 0;

  constructor(batch: Batch) {
    this.#batch = batch;
    this.#strategy = new Strategy(batch);
    this.#costs = costsOf(batch);
    this.#plan = batch.jobs.map(() => undefined);
    const priorities = [...new Set(batch.jobs.map(priorityOf))].sort((a, b) => b - a);
    this.#admitted = new Map(priorities.map((priority) => [priority, 0]));
  }

  get result(): ScoredPlan {
    return { plan: this.#plan, score: { admitted: [...this.#admitted.values()], cost: this.#cost } };
  }

  /** Takes all of a job's proposals, or none and names the rule that they break. */
  take([index, job]: Entry, proposals: readonly Proposal[]): string | undefined {
    const [held, cost] = [this.#releases.length, this.#cost];
    const broken = this.#holdAll(job, proposals);
    if (broken === undefined) {
      this.#plan[index] = proposals;
      this.#admitted.set(priorityOf(job), (this.#admitted.get(priorityOf(job)) ?? 0) + 1);
    } else {
      this.releaseFrom(held);
      this.#cost = cost;
    }
    return broken;
  }

  /** Lets the engine place the job, if it can. */
  place(entry: Entry): void {
    const likeness = likenessOf(entry[1]);
    if (this.#misfits.has(likeness)) return;
    const proposals = this.#find(entry[1]);
    if (!proposals || this.take(entry, proposals) !== undefined) this.#misfits.add(likeness);
  }

  releaseFrom(first: number): void {
    for (const release of this.#releases.splice(first).reverse()) release();
  }

  #find({ needs, count }: Job): readonly Proposal[] | undefined {
    try {
      return this.#batch.engine.find(needs, count);
    } catch {
      // A plugin that throws fails this job alone. The caller meets the error again when it decides the job.
      return undefined;
    }
  }

  #holdAll(job: Job, proposals: readonly Proposal[]): string | undefined {
    try {
      if (proposals.length !== job.count || proposals.some(({ instance }, place) => instance !== place))
        return 'all-or-none';
      // Two jobs of one batch may disagree about a group's terms.
      if (job.needs.memberships.length > 0 && objectionTo(job.needs, this.#batch.fleet)) return 'groups';
      for (const proposal of proposals) {
        const broken = verify(proposal, job.needs, this.#batch.fleet);
        if (broken !== undefined) return broken;
        this.#hold(job, proposal);
      }
      return undefined;
    } catch (error) {
      return String(error);
    }
  }

  #hold({ needs }: Job, proposal: Proposal): void {
    const { fleet } = this.#batch;
    const host = fleet.hosts.get(proposal.host) as Host;
    const picks = picksIn(proposal, needs, fleet);
    this.#cost += this.#strategy.costOf(host, picks);
    for (const { ofHost, ofPicks } of this.#costs)
      this.#cost += (ofHost?.(host, needs) ?? 0) + (ofPicks?.(picks, needs) ?? 0);
    this.#releases.push(fleet.hold(proposal, needs.memberships));
  }
}
