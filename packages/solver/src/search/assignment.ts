import { GroupCounter } from './group-rules.ts';
import type { AllocationOption, CapacityRow, Group, HostClass, JobClass, Problem, RowUsage, Score } from './problem.ts';

/** Small enough that it only breaks ties between costs. */
const CONCENTRATION_WEIGHT = 1e-4;

export interface Host {
  readonly index: number;
  readonly hostClass: HostClass;
  /** The index of the host's first row in the array of loads. */
  readonly offset: number;
  readonly placements: Placement[];
}

export interface Placement {
  readonly jobClass: JobClass;
  readonly host: Host;
  readonly option: AllocationOption;
}

export interface Candidate extends Placement {
  readonly cost: number;
}

/** A mutable solution with an incrementally updated cost. A placement with a finite marginal cost is feasible. */
export class Assignment {
  readonly problem: Problem;
  readonly hosts: Host[] = [];
  /** By job class. */
  readonly placements: ReadonlyArray<Set<Placement>>;
  cost = 0;
  /**
   * The cost, minus a small bonus for concentrating free capacity on few of the hosts in use. The number of hosts in
   * use is a flat objective almost everywhere; the bonus guides local search towards emptying a host.
   */
  guidedCost = 0;
  /** The load on each row: the pools' rows first, then each host's. */
  readonly #loads: Float64Array;
  readonly #groupCounters = new Map<Group, GroupCounter>();
  readonly #guideWeight: number;

  constructor(problem: Problem) {
    this.problem = problem;
    this.placements = problem.jobClasses.map(() => new Set());
    let offset = problem.pools.length;
    let maxSquaredFree = 1;
    for (const hostClass of problem.hostClasses) {
      maxSquaredFree = Math.max(maxSquaredFree, squaredFreeOf(hostClass));
      for (let copy = 0; copy < hostClass.hosts; copy++, offset += hostClass.rows.length)
        this.hosts.push({ index: this.hosts.length, hostClass, offset, placements: [] });
    }
    this.#loads = new Float64Array(offset);
    this.#guideWeight = problem.spreads ? 0 : CONCENTRATION_WEIGHT / maxSquaredFree;
    for (const { group } of problem.jobClasses.flatMap(({ members }) => members))
      this.#groupCounters.set(group, new GroupCounter(group));
  }

  get score(): Score {
    const admitted = new Array<number>(this.problem.tiers).fill(0);
    for (const jobClass of this.problem.jobClasses)
      admitted[jobClass.tier] = (admitted[jobClass.tier] ?? 0) + this.jobsOf(jobClass);
    return { admitted, cost: this.cost };
  }

  get allPlacements(): Placement[] {
    return this.placements.flatMap((placements) => [...placements]);
  }

  placementsOf({ index }: JobClass): Set<Placement> {
    return this.placements[index] as Set<Placement>;
  }

  jobsOf(jobClass: JobClass): number {
    return Math.floor(this.placementsOf(jobClass).size / jobClass.count);
  }

  /** What the placement would add to the cost; infinite if it is infeasible. */
  marginalCost(jobClass: JobClass, host: Host, option: AllocationOption): number {
    return this.costWithoutGroups(jobClass, host, option) + this.groupCost(jobClass, host);
  }

  costWithoutGroups(jobClass: JobClass, { hostClass, offset, placements }: Host, option: AllocationOption): number {
    const own = this.#usageCost(option.own, hostClass.rows, offset);
    if (own === Number.POSITIVE_INFINITY) return own;
    const fixed =
      (hostClass.costs[jobClass.index] as number) + option.cost + (placements.length === 0 ? hostClass.openingCost : 0);
    return own + fixed + this.#usageCost(option.pooled, this.problem.pools, 0);
  }

  groupCost({ members }: JobClass, host: Host): number {
    let cost = 0;
    for (const { group, partition } of members) {
      const violation = this.#groupCounters.get(group)?.marginalCost(host.index, partition) ?? 0;
      if (violation > 0) cost += violation * group.weight;
    }
    return cost;
  }

  /** The job class's best placement on the host, by guided cost. */
  bestCandidate(jobClass: JobClass, host: Host): Candidate | undefined {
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
    const groups = jobClass.members.map(({ group }) => group);
    return groups.find((group) => group.policy === 'affinity' && this.#groupCounters.get(group)?.isEmpty);
  }

  /** Whether the placement would extend an affinity group to another domain. */
  entersNewDomain({ jobClass, host }: Placement): boolean {
    return jobClass.members.some(
      ({ group }) => group.policy === 'affinity' && this.#groupCounters.get(group)?.marginalCost(host.index, 0) !== 0,
    );
  }

  /** Adds the placement if it is feasible, and returns whether it did. */
  add(placement: Placement): boolean {
    const cost = this.marginalCost(placement.jobClass, placement.host, placement.option);
    if (cost === Number.POSITIVE_INFINITY) return false;
    this.cost += cost;
    this.guidedCost += cost + this.#guidance(placement.host, placement.option);
    this.#count(placement, 1);
    placement.host.placements.push(placement);
    this.placementsOf(placement.jobClass).add(placement);
    return true;
  }

  remove(placement: Placement): void {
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
      const load = this.#loads[offset + row] as number;
      if (load + amount > free) return Number.POSITIVE_INFINITY;
      cost += amount * (linear + quadratic * (2 * load + amount));
    }
    return cost;
  }

  /** The placement's change to the bonus in `guidedCost`, which is based on the sum of squared free capacities. */
  #guidance({ hostClass, offset, placements }: Host, { own }: AllocationOption): number {
    if (this.#guideWeight === 0) return 0;
    let gain = placements.length === 0 && hostClass.openingCost > 0 ? squaredFreeOf(hostClass) : 0;
    for (const { row, amount } of own) {
      const { free, unit } = hostClass.rows[row] as CapacityRow;
      if (unit === Number.POSITIVE_INFINITY) continue;
      gain -= (amount * (2 * (free - (this.#loads[offset + row] as number)) - amount)) / (unit * unit);
    }
    return -this.#guideWeight * gain;
  }

  #count({ jobClass, host, option }: Placement, step: 1 | -1): void {
    const loads = this.#loads;
    for (const { row, amount } of option.own)
      loads[host.offset + row] = (loads[host.offset + row] as number) + step * amount;
    for (const { row, amount } of option.pooled) loads[row] = (loads[row] as number) + step * amount;
    for (const { group, partition } of jobClass.members)
      this.#groupCounters.get(group)?.count(host.index, partition, step);
  }
}

function squaredFreeOf({ rows }: HostClass): number {
  let sum = 0;
  for (const { free, unit } of rows) if (unit !== Number.POSITIVE_INFINITY) sum += (free / unit) ** 2;
  return sum;
}
