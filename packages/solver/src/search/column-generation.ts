// Column generation for bin packing. A column is a pattern: the instances that one host holds together. The master LP
// chooses how many hosts use each pattern, and pricing adds patterns that lower its cost. A dive then rounds the LP
// solution: it fixes the most used patterns and solves again for the rest. The LP ignores evenness and most group
// rules, so its bound is valid, but `SearchContext.submit` must repair its plans.
import { groupBy } from '@berth/base';
import type { Highs } from 'highs';
import { now, partWayTo } from '../time/deadline.ts';
import type { ModelHost, ModelPlacement } from './assignment.ts';
import { MasterProblem, type Pattern, patternCostOf, type Relaxation } from './master-problem.ts';
import { Pricing } from './pricing.ts';
import { type HostClass, type Problem, TOLERANCE } from './problem.ts';
import { Xorshift } from './random.ts';
import type { SearchContext } from './search-context.ts';

/** The knapsack step limit per host class starts low, and grows up to a total when pricing finds no new pattern. */
const QUICK_STEPS = 20_000;
const MAX_STEPS = 3_000_000;
const SMOOTHING = 0.7;
const MAX_RESOURCE_CLASSES = 8;
/** The fraction of the time for the root LP, before any dive. */
const ROOT_SHARE = 0.5;
const ROUNDS_IN_A_DIVE = 2;
const MAX_DIVES = 30;
const MAX_PATTERNS = 20_000;

type PatternUse = readonly [pattern: Pattern, hosts: number];

export function generateColumns(context: SearchContext, highs: Highs, deadline: number): void {
  highs.withModel((model) => {
    const master = new MasterProblem(context.problem, context.jobClasses, highs, model);
    for (const pattern of patternsIn(context.best)) master.add(pattern);
    const search = new ColumnGeneration(context, master, deadline);
    if (!context.problem.spreads) search.boundByVolume();
    search.solveRoot();
    for (let dive = 0; dive < MAX_DIVES && now() < deadline && !search.isDone; dive++) search.dive(dive > 0);
  });
}

class ColumnGeneration {
  readonly #context: SearchContext;
  readonly #master: MasterProblem;
  readonly #pricing: Pricing;
  readonly #deadline: number;
  readonly #random = new Xorshift();
  readonly #roundUp: (cost: number) => number;

  constructor(context: SearchContext, master: MasterProblem, deadline: number) {
    this.#context = context;
    this.#master = master;
    this.#pricing = new Pricing(context, master);
    this.#deadline = deadline;
    const step = costStepOf(context.problem);
    this.#roundUp = (cost) => (step ? Math.ceil(cost / step - 1e-3) * step : cost);
  }

  /** Under `spread`, patterns only help to place more jobs. */
  get isDone(): boolean {
    const context = this.#context;
    return context.isOptimal || (context.problem.spreads && context.placesMostJobs);
  }

  /** Bounds the number of hosts by total volume, by pricing the instances by one resource class at a time. */
  boundByVolume(): void {
    const { jobClasses, quality } = this.#context;
    const classes = Math.min(MAX_RESOURCE_CLASSES, jobClasses[0]?.shares.length ?? 0);
    for (let position = 0; position < classes && now() < this.#deadline; position++) {
      const duals = this.#master.dualsBy(({ shares }) => shares[position] ?? 0, quality.cost);
      this.#priceAtRoot(duals, 0);
    }
  }

  solveRoot(): void {
    const [context, master] = [this.#context, this.#master];
    const end = partWayTo(this.#deadline, ROOT_SHARE);
    let steps = QUICK_STEPS;
    let smoothed = master.dualsBy(({ size }) => size, context.placesMostJobs ? context.quality.cost : 0);
    while (now() < end && master.size < MAX_PATTERNS && !this.isDone) {
      const root = master.solve(this.#deadline);
      if (!root) return;
      // Dual smoothing: the duals oscillate between rounds, and columns for their moving average stay useful longer.
      smoothed = smoothed.map((dual, row) => SMOOTHING * dual + (1 - SMOOTHING) * (root.duals[row] as number));
      const added = this.#priceAtRoot(smoothed, steps) || this.#priceAtRoot(root.duals, steps);
      if (context.bound.cost >= this.#roundUp(root.cost) - TOLERANCE) return;
      if (added === 0) steps *= 10;
      if (added === 0 && steps * context.problem.hostClasses.length > MAX_STEPS) return;
    }
  }

  /** A randomized dive perturbs its choices, and stops as soon as it can't beat the incumbent. */
  dive(randomized: boolean): void {
    const fixed: PatternUse[] = [];
    let spent = 0;
    this.#master.reset();
    for (let relaxation = this.#relax(0); relaxation?.uses.length; ) {
      if (randomized && !this.#couldWin(spent + relaxation.cost)) return;
      const { uses } = relaxation;
      for (const [pattern, hosts] of this.#choose(uses, randomized)) {
        this.#master.fix(pattern, hosts);
        spent += hosts * patternCostOf(pattern);
        fixed.push([pattern, hosts]);
      }
      this.#master.disableOversized();
      for (const [pattern] of uses) this.#master.addTrimmed(pattern);
      relaxation = this.#relax(ROUNDS_IN_A_DIVE);
      if (!relaxation) fixed.push(...roundedRest(uses));
    }
    this.#context.submit(placementsOf(fixed, this.#context));
  }

  /** Runs one pricing round and tightens the bound. Returns the number of new patterns. */
  #priceAtRoot(duals: Float64Array, steps: number): number {
    const { added, bound } = this.#pricing.round(this.#master.pricesOf(duals), steps);
    this.#context.tightenBound({ placedJobs: this.#context.bound.placedJobs, cost: this.#roundUp(bound) });
    return added;
  }

  #couldWin(cost: number): boolean {
    return !this.#context.placesMostJobs || this.#roundUp(cost) < this.#context.quality.cost - TOLERANCE;
  }

  #relax(rounds: number): Relaxation | undefined {
    for (let round = 0; now() < this.#deadline; round++) {
      const relaxation = this.#master.solve(this.#deadline);
      if (!relaxation || round === rounds || this.#master.size >= MAX_PATTERNS) return relaxation;
      if (this.#pricing.round(this.#master.pricesOf(relaxation.duals), QUICK_STEPS).added === 0) return relaxation;
    }
    return undefined;
  }

  /** Rounds every pattern's use down. If all become 0, fixes one host to the most used pattern. */
  #choose(uses: readonly PatternUse[], randomized: boolean): PatternUse[] {
    const whole = uses
      .map(([pattern, hosts]): PatternUse => [pattern, Math.floor(hosts + TOLERANCE)])
      .filter(([, hosts]) => hosts > 0);
    if (whole.length > 0) return whole;
    const [closest] = byUse(
      uses.map(([pattern, hosts]) => [pattern, randomized ? hosts * (1 + this.#random.next()) : hosts]),
    );
    return [[(closest as PatternUse)[0], 1]];
  }
}

/** When time is up, rounding the last relaxation is better than leaving the rest unplanned. */
function roundedRest(uses: readonly PatternUse[]): PatternUse[] {
  return byUse(uses).flatMap(([pattern, hosts]): PatternUse[] => (hosts % 1 > 0.5 ? [[pattern, 1]] : []));
}

function byUse(uses: readonly PatternUse[]): PatternUse[] {
  return uses.toSorted(([, a], [, b]) => b - a);
}

/** If only hosts in use have a cost, every plan's cost is a multiple of the returned step. Otherwise returns 0. */
function costStepOf({ hostClasses, jobClasses, spreads }: Problem): number {
  const isFree = (cost: number): boolean => cost === 0 || cost === Number.POSITIVE_INFINITY;
  const onlyHostsCost =
    !spreads &&
    jobClasses.every(({ groups }) => groups.every(({ group }) => isFree(group.weight))) &&
    hostClasses.every(({ costs }) => costs.every(isFree)) &&
    [...new Set(hostClasses.map(({ options }) => options))].flat(2).every(({ cost }) => cost === 0);
  return onlyHostsCost ? hostClasses.reduce((max, { openingCost }) => Math.max(max, openingCost), 0) : 0;
}

function patternsIn(placements: readonly ModelPlacement[]): Pattern[] {
  return [...groupBy(placements, ({ host }) => host)].map(([{ hostClass }, own]) => ({
    hostClass,
    contents: [...groupBy(own, ({ jobClass, option }) => `${jobClass.index} ${option.index}`).values()].map((same) => {
      const { jobClass, option } = same[0] as ModelPlacement;
      return [jobClass, option, same.length];
    }),
  }));
}

function placementsOf(uses: readonly PatternUse[], context: SearchContext): ModelPlacement[] {
  const taken = new Map<HostClass, number>();
  const placements: ModelPlacement[] = [];
  for (const [{ hostClass, contents }, hosts] of uses) {
    const from = taken.get(hostClass) ?? 0;
    taken.set(hostClass, from + hosts);
    for (let copy = from; copy < Math.min(from + hosts, hostClass.hostCount); copy++) {
      const host = context.assignment.hosts[hostClass.first + copy] as ModelHost;
      for (const [jobClass, option, copies] of contents) {
        for (let left = copies; left > 0; left--) placements.push({ jobClass, host, option });
      }
    }
  }
  return placements;
}
