import type { Highs, Model } from 'highs';
import { runUntil } from './mip-builder.ts';
import type { AllocationOption, CapacityRow, HostClass, JobClass, Problem, RowUsage } from './problem.ts';

/** The penalty for an unplaced job, in multiples of the highest instance cost. */
const PENALTY = 20;
/** The penalty grows with priority: by at most this factor per tier, and at most the range over all tiers. */
const MAX_TIER_FACTOR = 100;
const MAX_TIER_RANGE = 1e4;

/** The instances that one host of a class could hold together: one column of the master problem. */
export interface Pattern {
  readonly hostClass: HostClass;
  readonly contents: ReadonlyArray<readonly [jobClass: JobClass, option: AllocationOption, copies: number]>;
}

/** The dual values: the marginal value of one more instance, host or unit of pool capacity. */
export interface DualPrices {
  /** The value of all instances minus the value of all pool capacity. */
  readonly total: number;
  ofInstance(jobClass: JobClass): number;
  ofHost(hostClass: HostClass): number;
  ofPooled(usages: readonly RowUsage[]): number;
}

export interface Relaxation {
  readonly cost: number;
  /** By row. */
  readonly duals: Float64Array;
  readonly uses: ReadonlyArray<readonly [pattern: Pattern, hosts: number]>;
}

/** The restricted master LP: choose patterns that cover all instances, within the host counts and pool capacities. */
export class MasterProblem {
  readonly #problem: Problem;
  readonly #highs: Highs;
  readonly #model: Model;
  readonly #patterns: Pattern[] = [];
  readonly #known = new Set<string>();
  /** The right-hand sides: the instances of each job class, the hosts of each host class, and 1 for each pool row. */
  readonly #initial: Float64Array;
  #left: Float64Array;

  constructor(problem: Problem, jobClasses: readonly JobClass[], highs: Highs, model: Model) {
    this.#problem = problem;
    this.#highs = highs;
    this.#model = model;
    const wanted = new Set(jobClasses);
    this.#initial = Float64Array.from([
      ...problem.jobClasses.map((jobClass) =>
        wanted.has(jobClass) ? jobClass.jobCount * jobClass.instancesPerJob : 0,
      ),
      ...problem.hostClasses.map(({ hostCount }) => hostCount),
      ...problem.pools.map(() => 1),
    ]);
    this.#left = this.#initial.slice();
    model.options.set({ output_flag: false, presolve: 'off', simplex_strategy: 0, simplex_scale_strategy: 0 });
    for (const _ of this.#initial) model.addRow(0, 0, { indices: [], values: [] });
    penaltiesOf(problem).forEach((penalty, row) => {
      model.addCol(penalty, 0, highs.infinity, { indices: [row], values: [1] });
    });
  }

  get size(): number {
    return this.#patterns.length;
  }

  instancesLeft({ index }: JobClass): number {
    return Math.max(0, this.#left[index] as number);
  }

  hostsLeft({ index }: HostClass): number {
    return this.#left[this.#problem.jobClasses.length + index] as number;
  }

  /** Adds a column. Returns false if the pattern is already present. */
  add(pattern: Pattern): boolean {
    const entries = this.#entriesOf(pattern);
    const cost = patternCostOf(pattern);
    const key = `${[...entries].sort(([a], [b]) => a - b)} ${cost}`;
    if (this.#known.has(key)) return false;
    this.#known.add(key);
    this.#patterns.push(pattern);
    this.#model.addCol(cost, 0, this.#highs.infinity, { indices: [...entries.keys()], values: [...entries.values()] });
    return true;
  }

  /** Fixes this many hosts to the pattern, and subtracts them from the right-hand sides. */
  fix(pattern: Pattern, hosts: number): void {
    for (const [row, amount] of this.#entriesOf(pattern))
      this.#left[row] = Math.max(0, (this.#left[row] as number) - amount * hosts);
  }

  /** Disables the patterns that hold more instances than remain. They would make the relaxation too optimistic. */
  disableOversized(): void {
    const uppers = this.#patterns.map((pattern) => (this.#overfills(pattern) ? 0 : this.#highs.infinity));
    const from = this.#problem.jobClasses.length;
    const range = { kind: 'range', from, to: from + uppers.length - 1 } as const;
    if (uppers.length > 0) this.#model.changeColsBounds(range, new Float64Array(uppers.length), uppers);
  }

  /** Adds a copy of an oversized pattern, reduced to the instances that remain. */
  addTrimmed(pattern: Pattern): void {
    if (!this.#overfills(pattern)) return;
    const { hostClass, contents } = pattern;
    const taken = new Map<JobClass, number>();
    const kept = contents.map(([jobClass, option, copies]) => {
      const wanted = Math.min(copies, this.instancesLeft(jobClass) - (taken.get(jobClass) ?? 0));
      taken.set(jobClass, wanted + (taken.get(jobClass) ?? 0));
      return [jobClass, option, wanted] as const;
    });
    this.add({ hostClass, contents: kept.filter(([, , copies]) => copies > 0) });
  }

  reset(): void {
    this.#left = this.#initial.slice();
    this.disableOversized();
  }

  solve(deadline: number): Relaxation | undefined {
    const jobClasses = this.#problem.jobClasses.length;
    const { infinity } = this.#highs;
    this.#model.changeRowsBounds(
      { kind: 'range', from: 0, to: this.#left.length - 1 },
      this.#left.map((left, row) => (row < jobClasses ? left : -infinity)),
      this.#left.map((left, row) => (row < jobClasses ? infinity : left)),
    );
    if (!runUntil(this.#highs, this.#model, deadline)) return undefined;
    const { colValue, rowDual } = this.#model.getSolution();
    const uses: Array<[Pattern, number]> = [];
    this.#patterns.forEach((pattern, position) => {
      const hosts = colValue[jobClasses + position] as number;
      if (hosts > 1e-6) uses.push([pattern, hosts]);
    });
    return { cost: this.#model.getObjectiveValue(), duals: rowDual, uses };
  }

  /** An initial guess at the duals: it divides `cost` among the instances in proportion to their size. */
  dualsBy(sizeOf: (jobClass: JobClass) => number, cost: number): Float64Array {
    const sizes = new Float64Array(this.#initial.length);
    sizes.set(this.#problem.jobClasses.map(sizeOf));
    const total = sizes.reduce((sum, size, row) => sum + size * (this.#initial[row] as number), 0);
    return sizes.map((size) => (total === 0 ? 0 : (size * cost) / total));
  }

  pricesOf(duals: Float64Array): DualPrices {
    const { jobClasses, hostClasses } = this.#problem;
    const isHostRow = (row: number): boolean =>
      row >= jobClasses.length && row < jobClasses.length + hostClasses.length;
    return {
      total: duals.reduce((sum, dual, row) => (isHostRow(row) ? sum : sum + dual * (this.#left[row] as number)), 0),
      ofInstance: ({ index }) => duals[index] as number,
      ofHost: ({ index }) => -(duals[jobClasses.length + index] as number),
      ofPooled: (usages) =>
        usages.reduce((sum, usage) => {
          const [row, share] = this.#poolEntry(usage);
          return sum - share * (duals[row] as number);
        }, 0),
    };
  }

  #overfills({ contents }: Pattern): boolean {
    return contents.some(([jobClass, , copies]) => copies > this.instancesLeft(jobClass));
  }

  #entriesOf({ hostClass, contents }: Pattern): Map<number, number> {
    const entries = new Map([[this.#problem.jobClasses.length + hostClass.index, 1]]);
    const count = (row: number, amount: number): void => void entries.set(row, amount + (entries.get(row) ?? 0));
    for (const [jobClass, option, copies] of contents) {
      count(jobClass.index, copies);
      for (const [row, share] of option.pooled.map((usage) => this.#poolEntry(usage))) count(row, share * copies);
    }
    return entries;
  }

  #poolEntry({ row, amount }: RowUsage): [row: number, share: number] {
    const { jobClasses, hostClasses, pools } = this.#problem;
    return [jobClasses.length + hostClasses.length + row, amount / Math.max(1, (pools[row] as CapacityRow).free)];
  }
}

export function patternCostOf({ hostClass, contents }: Pattern): number {
  return contents.reduce(
    (sum, [jobClass, option, copies]) => sum + copies * ((hostClass.costs[jobClass.index] as number) + option.cost),
    hostClass.openingCost,
  );
}

/** Penalties only approximate the priority order. `SearchContext.submit` compares plans strictly by priority. */
function penaltiesOf({ jobClasses, hostClasses, tierCount }: Problem): number[] {
  let maxCost = 1;
  for (const { costs, openingCost } of hostClasses) {
    for (const cost of costs) if (Number.isFinite(cost)) maxCost = Math.max(maxCost, cost + openingCost);
  }
  const largestJob = jobClasses.reduce((max, { instancesPerJob }) => Math.max(max, instancesPerJob), 1);
  const factor = Math.min(MAX_TIER_FACTOR, MAX_TIER_RANGE ** (1 / Math.max(1, tierCount - 1)));
  return jobClasses.map(
    ({ tier, instancesPerJob }) =>
      (PENALTY * maxCost * largestJob * factor ** (tierCount - 1 - tier)) / instancesPerJob,
  );
}
