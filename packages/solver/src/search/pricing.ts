import { getOrInsert } from '@berth/base';
import { type Item, solveKnapsack } from './knapsack.ts';
import type { DualPrices, MasterProblem } from './master-problem.ts';
import { copiesIn } from './mip-formulation.ts';
import type { AllocationOption, HostClass, JobClass } from './problem.ts';
import type { SearchContext } from './search-context.ts';

/** A pattern becomes a column only if its reduced cost is negative by more than this. */
const MIN_SAVING = 1e-5;
/** The target number of new patterns per round, over all host classes. A round stops at twice this number. */
const PATTERNS_PER_ROUND = 40;
const MAX_PATTERNS_PER_CLASS = 10;

interface PatternItem {
  readonly jobClass: JobClass;
  readonly option: AllocationOption;
  readonly weights: Float64Array;
}

/** The knapsack of one host class: its finite capacity rows, and the items that fit them. */
interface Subproblem {
  readonly hostClass: HostClass;
  readonly capacities: Float64Array;
  readonly patternItems: readonly PatternItem[];
}

export interface PricingRound {
  readonly added: number;
  /** A lower bound on the cost of any plan that places every job. */
  readonly bound: number;
}

interface SubproblemResult {
  readonly added: number;
  readonly hostClass: HostClass;
  /** An upper bound on the profit of any pattern of the host class. */
  readonly upperBound: number;
}

/** The pricing step of column generation: one knapsack per host class, with the duals as profits. */
export class Pricing {
  readonly #jobClasses: readonly JobClass[];
  readonly #master: MasterProblem;
  readonly #subproblems: readonly Subproblem[];
  #next = 0;

  constructor(context: SearchContext, master: MasterProblem) {
    this.#jobClasses = context.problem.jobClasses;
    this.#master = master;
    this.#subproblems = context.problem.hostClasses.map((hostClass) => subproblemOf(hostClass, context.jobClasses));
  }

  /** Adds improving patterns to the master, starting at the host class where the previous round stopped. */
  round(prices: DualPrices, steps: number): PricingRound {
    const familyLimits = Float64Array.from(this.#jobClasses, (jobClass) =>
      Math.min(this.#master.instancesLeft(jobClass), maxPerHost(jobClass)),
    );
    const each = Math.min(MAX_PATTERNS_PER_CLASS, Math.ceil(PATTERNS_PER_ROUND / this.#subproblems.length));
    const results: SubproblemResult[] = [];
    let added = 0;
    for (const _ of this.#subproblems) {
      if (added >= 2 * PATTERNS_PER_ROUND) return { added, bound: 0 };
      const subproblem = this.#subproblems[this.#next++ % this.#subproblems.length] as Subproblem;
      const result = this.#solveSubproblem(subproblem, prices, familyLimits, each, steps);
      results.push(result);
      added += result.added;
    }
    return { added, bound: boundOf(prices.total, results) };
  }

  /** Each further pattern uses other job classes than the earlier ones, so together they improve the master more. */
  #solveSubproblem(
    { hostClass, capacities, patternItems }: Subproblem,
    prices: DualPrices,
    familyLimits: Float64Array,
    max: number,
    steps: number,
  ): SubproblemResult {
    if (this.#master.hostsLeft(hostClass) === 0) return { added: 0, hostClass, upperBound: 0 };
    const hostCost = hostClass.openingCost + prices.ofHost(hostClass);
    let items: Array<Item & PatternItem> = [];
    for (const { jobClass, option, weights } of patternItems) {
      const cost = (hostClass.costs[jobClass.index] as number) + option.cost + prices.ofPooled(option.pooled);
      const profit = prices.ofInstance(jobClass) - cost;
      if (profit > 0 && familyLimits[jobClass.index])
        items.push({ jobClass, option, weights, profit, family: jobClass.index });
    }
    let [added, best] = [0, 0];
    for (; added < max && items.length > 0; added++) {
      const { contents, upperBound } = solveKnapsack(items, capacities, familyLimits, hostCost + MIN_SAVING, steps);
      if (added === 0) best = upperBound;
      const pattern = {
        hostClass,
        contents: contents.map(([{ jobClass, option }, copies]) => [jobClass, option, copies] as const),
      };
      if (contents.length === 0 || !this.#master.add(pattern)) break;
      items = items.filter(({ jobClass }) => !contents.some(([item]) => item.jobClass === jobClass));
    }
    return { added, hostClass, upperBound: best };
  }
}

/**
 * The Lagrangian bound: the duals' total, minus all the profit that hosts could make above their cost. Lower duals
 * often give a tighter bound, so it also tries them scaled down to where the best host class breaks even.
 */
function boundOf(total: number, results: readonly SubproblemResult[]): number {
  const boundAt = (scale: number): number =>
    results.reduce(
      (sum, { hostClass: { hostCount, openingCost }, upperBound }) =>
        sum - hostCount * Math.max(0, scale * upperBound - openingCost),
      scale * total,
    );
  let evenScale = 1;
  for (const { hostClass, upperBound } of results)
    if (hostClass.openingCost > 0) evenScale = Math.min(evenScale, hostClass.openingCost / upperBound);
  return Math.max(0, boundAt(1), boundAt(evenScale));
}

function subproblemOf(hostClass: HostClass, jobClasses: readonly JobClass[]): Subproblem {
  const rows = [...hostClass.rows.entries()].filter(([, { free }]) => free > 0 && Number.isFinite(free));
  const weightsByOption = new Map<AllocationOption, Float64Array>();
  const patternItems: PatternItem[] = [];
  for (const jobClass of jobClasses) {
    if (!Number.isFinite(hostClass.costs[jobClass.index])) continue;
    for (const option of hostClass.options[jobClass.optionSet] ?? []) {
      if (copiesIn(hostClass.rows, option.own) === 0) continue;
      const weights = getOrInsert(weightsByOption, option, () =>
        Float64Array.from(rows, ([index]) => option.own.find(({ row }) => row === index)?.amount ?? 0),
      );
      patternItems.push({ jobClass, option, weights });
    }
  }
  return { hostClass, capacities: Float64Array.from(rows, ([, { free }]) => free), patternItems };
}

/** The only group rule that a pattern can express. `SearchContext.submit` enforces the others. */
function maxPerHost({ groups }: JobClass): number {
  const limits = groups
    .filter(({ group }) => group.policy === 'anti-affinity' && group.weight === Number.POSITIVE_INFINITY)
    .map(({ group }) => group.max);
  return Math.min(...limits);
}
