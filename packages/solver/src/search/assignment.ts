import { GroupCounter } from './group-rules.ts';
import type {
  AllocationOption,
  CapacityRow,
  Group,
  HostClass,
  JobClass,
  PlanQuality,
  Problem,
  RowUsage,
} from './problem.ts';

/** Small enough that it only breaks ties between costs. */
const CONCENTRATION_WEIGHT = 1e-4;

export interface ModelHost {
  readonly index: number;
  readonly hostClass: HostClass;
  /** The index of the host's first row in `Assignment.#addedUsage`. */
  readonly offset: number;
  readonly placements: ModelPlacement[];
}

export interface ModelPlacement {
  readonly jobClass: JobClass;
  readonly host: ModelHost;
  readonly option: AllocationOption;
}

export interface ModelCandidate extends ModelPlacement {
  readonly cost: number;
}

/** A mutable solution with an incrementally updated cost. A placement with a finite marginal cost is feasible. */
export class Assignment {
  readonly problem: Problem;
  readonly hosts: ModelHost[] = [];
  /** By job class. */
  readonly placements: ReadonlyArray<Set<ModelPlacement>>;
  cost = 0;
  /**
   * The cost, minus a small bonus for concentrating free capacity on few of the hosts in use. The number of hosts in
   * use is a flat objective almost everywhere; the bonus guides local search towards emptying a host.
   */
  guidedCost = 0;
  /** The usage that the batch adds to each row: the pools' rows first, then each host's. */
  readonly #addedUsage: Float64Array;
  readonly #groupCounters = new Map<Group, GroupCounter>();
  readonly #guideWeight: number;

  constructor(problem: Problem) {
    this.problem = problem;
    this.placements = problem.jobClasses.map(() => new Set());
    let offset = problem.pools.length;
    let maxSquaredFree = 1;
    for (const hostClass of problem.hostClasses) {
      maxSquaredFree = Math.max(maxSquaredFree, squaredFreeOf(hostClass));
      for (let copy = 0; copy < hostClass.hostCount; copy++, offset += hostClass.rows.length)
        this.hosts.push({ index: this.hosts.length, hostClass, offset, placements: [] });
    }
    this.#addedUsage = new Float64Array(offset);
    this.#guideWeight = problem.spreads ? 0 : CONCENTRATION_WEIGHT / maxSquaredFree;
    for (const { group } of problem.jobClasses.flatMap(({ groups }) => groups))
      this.#groupCounters.set(group, new GroupCounter(group));
  }

  get quality(): PlanQuality {
    const placedJobs = new Array<number>(this.problem.tierCount).fill(0);
    for (const jobClass of this.problem.jobClasses)
      placedJobs[jobClass.tier] = (placedJobs[jobClass.tier] ?? 0) + this.jobsOf(jobClass);
    return { placedJobs, cost: this.cost };
  }

  get allPlacements(): ModelPlacement[] {
    return this.placements.flatMap((placements) => [...placements]);
  }

  placementsOf({ index }: JobClass): Set<ModelPlacement> {
    return this.placements[index] as Set<ModelPlacement>;
  }

  jobsOf(jobClass: JobClass): number {
    return Math.floor(this.placementsOf(jobClass).size / jobClass.instancesPerJob);
  }

  /** What the placement would add to the cost; infinite if it is infeasible. */
  marginalCost(jobClass: JobClass, host: ModelHost, option: AllocationOption): number {
    return this.costWithoutGroups(jobClass, host, option) + this.groupCost(jobClass, host);
  }

  costWithoutGroups(
    jobClass: JobClass,
    { hostClass, offset, placements }: ModelHost,
    option: AllocationOption,
  ): number {
    const own = this.#usageCost(option.own, hostClass.rows, offset);
    if (own === Number.POSITIVE_INFINITY) return own;
    const fixed =
      (hostClass.costs[jobClass.index] as number) + option.cost + (placements.length === 0 ? hostClass.openingCost : 0);
    return own + fixed + this.#usageCost(option.pooled, this.problem.pools, 0);
  }

  groupCost({ groups }: JobClass, host: ModelHost): number {
    let cost = 0;
    for (const { group, partition } of groups) {
      const violation = this.#groupCounters.get(group)?.marginalCost(host.index, partition) ?? 0;
      if (violation > 0) cost += violation * group.weight;
    }
    return cost;
  }

  /** The job class's best placement on the host, by guided cost. */
  bestCandidate(jobClass: JobClass, host: ModelHost): ModelCandidate | undefined {
    let best: AllocationOption | undefined;
    let min = Number.POSITIVE_INFINITY;
    for (const option of host.hostClass.options[jobClass.optionSet] ?? []) {
      let cost = this.costWithoutGroups(jobClass, host, option);
      if (cost === Number.POSITIVE_INFINITY) continue;
      cost += this.#guidance(host, option);
      if (cost >= min) continue;
      best = option;
      min = cost;
    }
    const cost = best ? min + this.groupCost(jobClass, host) : min;
    return best && cost < Number.POSITIVE_INFINITY ? { jobClass, host, option: best, cost } : undefined;
  }

  /** An affinity group of the job class that has no members yet. */
  newAffinityOf(jobClass: JobClass): Group | undefined {
    if (this.placementsOf(jobClass).size > 0) return undefined;
    const groups = jobClass.groups.map(({ group }) => group);
    return groups.find((group) => group.policy === 'affinity' && this.#groupCounters.get(group)?.isEmpty);
  }

  /** Whether the placement would extend an affinity group to another domain. */
  entersNewDomain({ jobClass, host }: ModelPlacement): boolean {
    return jobClass.groups.some(
      ({ group }) => group.policy === 'affinity' && this.#groupCounters.get(group)?.marginalCost(host.index, 0) !== 0,
    );
  }

  /** Adds the placement if it is feasible, and returns whether it did. */
  add(placement: ModelPlacement): boolean {
    const cost = this.marginalCost(placement.jobClass, placement.host, placement.option);
    if (cost === Number.POSITIVE_INFINITY) return false;
    this.cost += cost;
    this.guidedCost += cost + this.#guidance(placement.host, placement.option);
    this.#count(placement, 1);
    placement.host.placements.push(placement);
    this.placementsOf(placement.jobClass).add(placement);
    return true;
  }

  remove(placement: ModelPlacement): void {
    this.#count(placement, -1);
    placement.host.placements.splice(placement.host.placements.lastIndexOf(placement), 1);
    this.placementsOf(placement.jobClass).delete(placement);
    const cost = this.marginalCost(placement.jobClass, placement.host, placement.option);
    this.cost -= cost;
    this.guidedCost -= cost + this.#guidance(placement.host, placement.option);
  }

  clear(): void {
    for (const placement of this.allPlacements) this.remove(placement);
    [this.cost, this.guidedCost] = [0, 0];
  }

  #usageCost(usages: readonly RowUsage[], rows: readonly CapacityRow[], offset: number): number {
    let cost = 0;
    for (const { row, amount } of usages) {
      const { free, linear, quadratic } = rows[row] as CapacityRow;
      const added = this.#addedUsage[offset + row] as number;
      if (added + amount > free) return Number.POSITIVE_INFINITY;
      cost += amount * (linear + quadratic * (2 * added + amount));
    }
    return cost;
  }

  /** The placement's change to the bonus in `guidedCost`, which is based on the sum of squared free capacities. */
  #guidance({ hostClass, offset, placements }: ModelHost, { own }: AllocationOption): number {
    if (this.#guideWeight === 0) return 0;
    let gain = placements.length === 0 && hostClass.openingCost > 0 ? squaredFreeOf(hostClass) : 0;
    for (const { row, amount } of own) {
      const { free, scale } = hostClass.rows[row] as CapacityRow;
      if (scale === Number.POSITIVE_INFINITY) continue;
      gain -= (amount * (2 * (free - (this.#addedUsage[offset + row] as number)) - amount)) / (scale * scale);
    }
    return -this.#guideWeight * gain;
  }

  #count({ jobClass, host, option }: ModelPlacement, step: 1 | -1): void {
    const addedUsage = this.#addedUsage;
    for (const { row, amount } of option.own)
      addedUsage[host.offset + row] = (addedUsage[host.offset + row] as number) + step * amount;
    for (const { row, amount } of option.pooled) addedUsage[row] = (addedUsage[row] as number) + step * amount;
    for (const { group, partition } of jobClass.groups)
      this.#groupCounters.get(group)?.count(host.index, partition, step);
  }
}

function squaredFreeOf({ rows }: HostClass): number {
  let sum = 0;
  for (const { free, scale } of rows) if (scale !== Number.POSITIVE_INFINITY) sum += (free / scale) ** 2;
  return sum;
}
