import { sumOf } from '@berth/base';
import { now } from '../time/deadline.ts';
import type { Assignment, ModelCandidate, ModelHost, ModelPlacement } from './assignment.ts';
import { dropPartialJob } from './greedy-fill.ts';
import { byJobsPlaced, instancesOf, type JobClass, type PlanQuality, TOLERANCE } from './problem.ts';
import { Xorshift } from './random.ts';
import type { SearchContext } from './search-context.ts';

const MAX_OTHER_HOSTS = 4;
const MAX_REMOVED_FROM_FIRST_HOST = 48;
const MAX_REMOVED_FROM_OTHER_HOSTS = 6;
const MAX_TARGET_HOSTS = 48;
const SAMPLED_HOSTS = 6;
/** The search stops after this many rounds per instance without an improvement. */
const STALL_ROUNDS_PER_INSTANCE = 100;
const ROUNDS_BETWEEN_CLOCK_READS = 32;

/** Ruin and recreate: repeatedly removes instances from a few hosts and places them again, to improve the incumbent. */
export function searchLocally(context: SearchContext, deadline: number): void {
  if (context.jobClasses.length === 0 || now() > deadline) return;
  const search = new LocalSearch(context);
  const maxStallRounds = STALL_ROUNDS_PER_INSTANCE * sumOf(context.jobClasses, instancesOf);
  for (let round = 0, lastGain = 0; round - lastGain < maxStallRounds; round++) {
    if (round % ROUNDS_BETWEEN_CLOCK_READS === 0 && now() > deadline) break;
    if (search.round()) lastGain = round;
  }
  context.submit(context.assignment.allPlacements);
}

class LocalSearch {
  readonly #context: SearchContext;
  readonly #assignment: Assignment;
  readonly #random = new Xorshift();
  /** The hosts that have placements. Hosts that became empty are removed lazily. */
  readonly #usedHosts: ModelHost[];
  readonly #usedHostSet: Set<ModelHost>;
  readonly #smallestFirst: readonly JobClass[];
  #unplaced: JobClass[] = [];
  #quality: PlanQuality;

  constructor(context: SearchContext) {
    this.#context = context;
    this.#assignment = context.assignment;
    this.#smallestFirst = context.smallestFirst;
    this.#assignment.clear();
    for (const placement of context.best) this.#assignment.add(placement);
    this.#usedHostSet = new Set(context.best.map(({ host }) => host));
    this.#usedHosts = [...this.#usedHostSet];
    this.#quality = this.#assignment.quality;
    this.#listUnplaced();
  }

  /** Runs one ruin-and-recreate step, and undoes it if the plan got worse. Returns whether the plan improved. */
  round(): boolean {
    const assignment = this.#assignment;
    const { cost, guidedCost } = assignment;
    const unplaced =
      this.#unplaced.length > 0 && this.#random.next() < 0.5 ? this.#random.pickLogUniform(this.#unplaced) : undefined;
    const hosts = this.#chooseHosts(unplaced);
    const removed = this.#ruin(hosts);
    const wanted = [
      ...removed.map(({ jobClass }) => jobClass),
      ...(unplaced ? new Array<JobClass>(unplaced.instancesPerJob).fill(unplaced) : []),
    ];
    const added = this.#recreate(wanted, hosts);
    const isSameJobs = !unplaced && added.length === removed.length;
    const dropped = isSameJobs ? [] : [...new Set(wanted)].flatMap((jobClass) => dropPartialJob(assignment, jobClass));
    const jobsGained = isSameJobs ? 0 : byJobsPlaced(assignment.quality, this.#quality);
    if ((jobsGained || guidedCost - assignment.guidedCost) < 0) {
      this.#undo(added, removed, dropped);
      [assignment.cost, assignment.guidedCost] = [cost, guidedCost];
      return false;
    }
    this.#keep(added, isSameJobs);
    return jobsGained > 0 || assignment.cost < cost - TOLERANCE;
  }

  /** Picks a host, and a few more that could exchange instances with it. */
  #chooseHosts(unplaced: JobClass | undefined): ModelHost[] {
    const random = this.#random;
    const first = unplaced ? this.#randomHostFor(unplaced) : this.#randomUsedHost();
    const hosts = new Set([first]);
    for (let others = 1 + random.below(MAX_OTHER_HOSTS); others > 0; others--) {
      const { placements } = random.pick([...hosts]);
      hosts.add(
        placements.length > 0 && random.next() < 0.5
          ? this.#randomHostFor(random.pick(placements).jobClass)
          : this.#randomUsedHost(),
      );
    }
    return [...hosts];
  }

  #ruin(hosts: readonly ModelHost[]): ModelPlacement[] {
    const removed: ModelPlacement[] = [];
    for (const host of hosts) {
      const isEmptied = host === hosts[0] && this.#random.next() < 0.5;
      const max = isEmptied ? MAX_REMOVED_FROM_FIRST_HOST : 1 + this.#random.below(MAX_REMOVED_FROM_OTHER_HOSTS);
      for (let left = Math.min(max, host.placements.length); left > 0; left--) {
        const placement = this.#random.pick(host.placements);
        this.#assignment.remove(placement);
        removed.push(placement);
      }
    }
    return removed;
  }

  #recreate(wanted: readonly JobClass[], hosts: readonly ModelHost[]): ModelPlacement[] {
    const noise = this.#random.next();
    const order = wanted
      .map((jobClass) => ({ jobClass, size: jobClass.size * (1 - noise) + this.#random.next() * noise }))
      .sort((a, b) => a.jobClass.tier - b.jobClass.tier || b.size - a.size);
    const targets = [...hosts];
    const added: ModelPlacement[] = [];
    for (const { jobClass } of order) {
      const candidate = this.#bestCandidate(jobClass, targets);
      if (!candidate) continue;
      this.#assignment.add(candidate);
      added.push(candidate);
      if (!targets.includes(candidate.host) && targets.length < MAX_TARGET_HOSTS) targets.push(candidate.host);
    }
    return added;
  }

  #bestCandidate(jobClass: JobClass, hosts: readonly ModelHost[]): ModelCandidate | undefined {
    let best: ModelCandidate | undefined;
    for (let position = 0; position < hosts.length + SAMPLED_HOSTS; position++) {
      const host = hosts[position] ?? (position % 2 === 0 ? this.#randomHostFor(jobClass) : this.#randomUsedHost());
      const candidate = this.#assignment.bestCandidate(jobClass, host);
      if (candidate && (!best || candidate.cost < best.cost)) best = candidate;
    }
    return best;
  }

  #undo(
    added: readonly ModelPlacement[],
    removed: readonly ModelPlacement[],
    dropped: readonly ModelPlacement[],
  ): void {
    for (const placement of dropped) this.#assignment.add(placement);
    for (const placement of added) this.#assignment.remove(placement);
    for (const placement of removed) this.#assignment.add(placement);
  }

  #keep(added: readonly ModelPlacement[], isSameJobs: boolean): void {
    for (const { host } of added) {
      if (!this.#usedHostSet.has(host)) this.#usedHosts.push(host);
      this.#usedHostSet.add(host);
    }
    if (isSameJobs) return;
    this.#quality = this.#assignment.quality;
    this.#listUnplaced();
  }

  #listUnplaced(): void {
    this.#unplaced = this.#smallestFirst.filter((jobClass) => this.#assignment.jobsOf(jobClass) < jobClass.jobCount);
  }

  #randomHostFor(jobClass: JobClass): ModelHost {
    const { first, hostCount } = this.#random.pickLogUniform(this.#context.hostClassesFor(jobClass));
    return this.#assignment.hosts[first + this.#random.below(hostCount)] as ModelHost;
  }

  #randomUsedHost(): ModelHost {
    while (this.#usedHosts.length > 0) {
      const position = this.#random.below(this.#usedHosts.length);
      const host = this.#usedHosts[position] as ModelHost;
      if (host.placements.length > 0 || this.#random.next() < 0.9) return host;
      this.#usedHostSet.delete(host);
      this.#usedHosts[position] = this.#usedHosts.at(-1) as ModelHost;
      this.#usedHosts.pop();
    }
    return this.#random.pick(this.#assignment.hosts);
  }
}
