import { groupBy } from '@berth/base';
import { Assignment, type ModelHost, type ModelPlacement } from './assignment.ts';
import { fillGreedily } from './greedy-fill.ts';
import {
  beats,
  byJobsPlaced,
  type HostClass,
  type JobClass,
  type PlacementRecord,
  type PlanQuality,
  type Problem,
  type SearchResult,
  TOLERANCE,
} from './problem.ts';

/** A plan this close to the lower bound counts as optimal. */
export const OPTIMALITY_TOLERANCE = 1e-4;

/** The state that all search methods share: the incumbent (the best plan so far) and the best proven bound. */
export class SearchContext {
  readonly problem: Problem;
  readonly assignment: Assignment;
  /** The job classes that fit somewhere, sorted by priority, then affinity members first, then largest first. */
  readonly jobClasses: readonly JobClass[];
  best: readonly ModelPlacement[] = [];
  quality: PlanQuality;
  /** No plan places more jobs than this, and no plan that places as many costs less. */
  bound: PlanQuality;
  readonly #hostClasses = new Map<JobClass, readonly HostClass[]>();
  readonly #onResult: (result: SearchResult) => void;

  constructor(problem: Problem, onResult: (result: SearchResult) => void) {
    this.problem = problem;
    this.assignment = new Assignment(problem);
    this.quality = this.assignment.quality;
    this.#onResult = onResult;
    const placedJobs = [...this.quality.placedJobs];
    let cost = 0;
    for (const jobClass of problem.jobClasses) {
      const { hostClasses, minCost } = this.#rankHostClasses(jobClass);
      if (hostClasses.length === 0) continue;
      this.#hostClasses.set(jobClass, hostClasses);
      placedJobs[jobClass.tier] = (placedJobs[jobClass.tier] ?? 0) + jobClass.jobCount;
      cost += minCost * jobClass.jobCount * jobClass.instancesPerJob;
    }
    this.bound = { placedJobs, cost };
    this.jobClasses = [...this.#hostClasses.keys()].sort(
      (a, b) => a.tier - b.tier || byAffinity(a, b) || b.size - a.size,
    );
  }

  /** The order that tends to place the most jobs when capacity is short. */
  get smallestFirst(): JobClass[] {
    return this.jobClasses.toSorted(
      (a, b) => a.tier - b.tier || a.size * a.instancesPerJob - b.size * b.instancesPerJob,
    );
  }

  get placesMostJobs(): boolean {
    return byJobsPlaced(this.quality, this.bound) === 0;
  }

  get isOptimal(): boolean {
    return this.placesMostJobs && this.quality.cost - this.bound.cost <= OPTIMALITY_TOLERANCE;
  }

  /** The host classes that fit the job class before the batch, cheapest first. */
  hostClassesFor(jobClass: JobClass): readonly HostClass[] {
    return this.#hostClasses.get(jobClass) ?? [];
  }

  hostsOf({ first, hostCount }: HostClass): ModelHost[] {
    return this.assignment.hosts.slice(first, first + hostCount);
  }

  /**
   * Builds a plan from the feasible placements, completes it greedily, and keeps it if it beats the incumbent. Each
   * priority is completed before the next starts, so no job is left out in favour of a lower priority.
   */
  submit(placements: readonly ModelPlacement[], order = this.jobClasses): void {
    const { assignment } = this;
    assignment.clear();
    const byJobClass = groupBy(placements, ({ jobClass }) => jobClass);
    for (const jobClasses of groupBy(order, ({ tier }) => tier).values()) {
      for (const jobClass of jobClasses) {
        for (const placement of byJobClass.get(jobClass) ?? [])
          if (assignment.jobsOf(jobClass) < jobClass.jobCount) assignment.add(placement);
      }
      for (const jobClass of jobClasses) fillGreedily(assignment, jobClass, this.hostClassesFor(jobClass));
    }
    const { quality } = assignment;
    if (!beats(quality, this.quality)) return;
    [this.best, this.quality] = [assignment.allPlacements, quality];
    this.report();
  }

  buildGreedily(order = this.jobClasses): void {
    this.submit([], order);
  }

  tightenBound(bound: PlanQuality): void {
    if ((byJobsPlaced(this.bound, bound) || bound.cost - this.bound.cost) > 0) this.bound = bound;
  }

  report(): void {
    const { cost } = this.quality;
    const gap = this.isOptimal ? 0 : (cost - this.bound.cost) / Math.max(cost, TOLERANCE);
    const placements = this.best.map(
      ({ jobClass, host, option }): PlacementRecord => [jobClass.index, host.index, option.index],
    );
    this.#onResult({ placements, gap: this.placesMostJobs ? gap : undefined });
  }

  /** Costs only rise as hosts fill, so an instance's current minimum cost is a lower bound. */
  #rankHostClasses(jobClass: JobClass): { hostClasses: HostClass[]; minCost: number } {
    const ranked: Array<{ hostClass: HostClass; cost: number }> = [];
    let minCost = Number.POSITIVE_INFINITY;
    for (const hostClass of this.problem.hostClasses) {
      const host = this.assignment.hosts[hostClass.first] as ModelHost;
      let cost = Number.POSITIVE_INFINITY;
      for (const option of hostClass.options[jobClass.optionSet] ?? [])
        cost = Math.min(cost, this.assignment.costWithoutGroups(jobClass, host, option));
      if (cost === Number.POSITIVE_INFINITY) continue;
      ranked.push({ hostClass, cost });
      minCost = Math.min(minCost, cost - hostClass.openingCost);
    }
    return { hostClasses: ranked.sort((a, b) => a.cost - b.cost).map(({ hostClass }) => hostClass), minCost };
  }
}

function byAffinity(a: JobClass, b: JobClass): number {
  const has = ({ groups }: JobClass): number => Number(groups.some(({ group }) => group.policy === 'affinity'));
  return has(b) - has(a);
}
