import type { Batch, Job, Plan } from '@berth/engine';
import { checkNewWorkload, firstViolation, type Host, type Proposal } from '@berth/state';
import type { PlanQuality } from '../search/problem.ts';
import { BatchStrategy } from './batch-strategy.ts';
import { type IndexedJob, jobKeyOf, jobPriorityOf } from './jobs.ts';
import { checkedPicksOf, costsOf, type SolverRule } from './rules.ts';

const CHECK_MS_PER_INSTANCE = 0.02;

export interface EvaluatedPlan {
  readonly plan: Plan;
  readonly quality: PlanQuality;
}

interface CheckedPlan extends EvaluatedPlan {
  /** Why the first job that failed the check was dropped. */
  readonly error: string | undefined;
}

/** Roughly how long it takes to check a whole plan. */
export function estimatedCheckMs({ jobs }: Batch): number {
  return CHECK_MS_PER_INSTANCE * jobs.reduce((instances, { count }) => instances + count, 0);
}

/** Runs `work` on a new tentative plan, then restores the fleet. `work` must be synchronous. */
export function withTentativePlan<Result>(batch: Batch, work: (tentative: TentativePlan) => Result): Result {
  const tentative = new TentativePlan(batch);
  try {
    return work(tentative);
  } finally {
    tentative.releaseFrom(0);
  }
}

/** Drops the jobs that break a rule. */
export function checkPlan(batch: Batch, plan: Plan): CheckedPlan {
  return withTentativePlan(batch, (tentative) => {
    let error: string | undefined;
    for (const entry of batch.jobs.entries()) {
      const proposals = plan[entry[0]];
      const violation = proposals ? tentative.tryAdd(entry, proposals) : undefined;
      if (violation !== undefined) error ??= `job ${entry[0]} fails the check: ${violation}`;
    }
    return { ...tentative.result, error };
  });
}

/** A plan under construction. The fleet counts the jobs added so far, so each job is checked on top of them. */
export class TentativePlan {
  readonly #batch: Batch;
  readonly #strategy: BatchStrategy;
  readonly #costs: readonly SolverRule[];
  readonly #plan: Array<readonly Proposal[] | undefined>;
  readonly #placedJobs: Map<number, number>;
  readonly #releases: Array<() => void> = [];
  /** Free capacity only shrinks while jobs are added, so a job that failed once needs no second search. */
  readonly #unplaceable = new Set<string>();
  #cost = 0;

  constructor(batch: Batch) {
    this.#batch = batch;
    this.#strategy = new BatchStrategy(batch);
    this.#costs = costsOf(batch);
    this.#plan = batch.jobs.map(() => undefined);
    const priorities = [...new Set(batch.jobs.map(jobPriorityOf))].sort((a, b) => b - a);
    this.#placedJobs = new Map(priorities.map((priority) => [priority, 0]));
  }

  get result(): EvaluatedPlan {
    return { plan: this.#plan, quality: { placedJobs: [...this.#placedJobs.values()], cost: this.#cost } };
  }

  /** Adds all of a job's proposals, or adds none and returns the name of the rule that they violate. */
  tryAdd([index, job]: IndexedJob, proposals: readonly Proposal[]): string | undefined {
    const [added, cost] = [this.#releases.length, this.#cost];
    const violation = this.#addAll(job, proposals);
    if (violation === undefined) {
      this.#plan[index] = proposals;
      this.#placedJobs.set(jobPriorityOf(job), (this.#placedJobs.get(jobPriorityOf(job)) ?? 0) + 1);
    } else {
      this.releaseFrom(added);
      this.#cost = cost;
    }
    return violation;
  }

  /** Places the job with the engine, if it fits. */
  placeGreedily(entry: IndexedJob): void {
    const key = jobKeyOf(entry[1]);
    if (this.#unplaceable.has(key)) return;
    const proposals = this.#find(entry[1]);
    if (!proposals || this.tryAdd(entry, proposals) !== undefined) this.#unplaceable.add(key);
  }

  releaseFrom(first: number): void {
    for (const release of this.#releases.splice(first).reverse()) release();
  }

  #find({ needs, count }: Job): readonly Proposal[] | undefined {
    try {
      return this.#batch.engine.find(needs, count);
    } catch {
      // A plugin that throws fails only this job. The caller gets the same error when it schedules the job.
      return undefined;
    }
  }

  #addAll(job: Job, proposals: readonly Proposal[]): string | undefined {
    try {
      if (proposals.length !== job.count || proposals.some(({ instance }, index) => instance !== index))
        return 'all-or-none';
      // Two jobs of one batch may define the same group differently.
      if (job.needs.memberships.length > 0 && checkNewWorkload(job.needs, this.#batch.fleet)) return 'groups';
      for (const proposal of proposals) {
        const violation = firstViolation(proposal, job.needs, this.#batch.fleet);
        if (violation !== undefined) return violation;
        this.#add(job, proposal);
      }
      return undefined;
    } catch (error) {
      return String(error);
    }
  }

  #add({ needs }: Job, proposal: Proposal): void {
    const { fleet } = this.#batch;
    const host = fleet.hosts.get(proposal.host) as Host;
    const picks = checkedPicksOf(proposal, needs, fleet);
    this.#cost += this.#strategy.costOf(host, picks);
    for (const { ofHost, ofPicks } of this.#costs)
      this.#cost += (ofHost?.(host, needs) ?? 0) + (ofPicks?.(picks, needs) ?? 0);
    this.#releases.push(fleet.addTentatively(proposal, needs.memberships));
  }
}
