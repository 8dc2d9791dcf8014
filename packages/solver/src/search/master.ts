import type { Highs, Model } from 'highs';
import type { Draw, Kind, Option, Problem, Row, Site } from '../model/problem.ts';
import { runUntil } from './program.ts';

/** What leaving a job out costs, in units of the dearest instance; and how much more at each higher priority. */
const PENALTY = 20;
const MOST_TIER_FACTOR = 100;
const MOST_TIER_RANGE = 1e4;

/** What one host of a site might hold. */
export interface Pattern {
  readonly site: Site;
  readonly contents: ReadonlyArray<readonly [kind: Kind, option: Option, copies: number]>;
}

/** The duals: what one more of each would be worth. */
export interface Prices {
  /** Of all the instances, less that of all the pools. */
  readonly total: number;
  ofInstance(kind: Kind): number;
  ofHost(site: Site): number;
  ofPooled(draws: readonly Draw[]): number;
}

export interface Relaxation {
  readonly cost: number;
  /** By row. */
  readonly duals: Float64Array;
  readonly uses: ReadonlyArray<readonly [pattern: Pattern, hosts: number]>;
}

/** The linear program over patterns: cover each kind's instances, within each site's hosts and each pool's room. */
export class Master {
  readonly #problem: Problem;
  readonly #highs: Highs;
  readonly #model: Model;
  readonly #patterns: Pattern[] = [];
  readonly #known = new Set<string>();
  /** By row: the instances still to place of each kind, the hosts left of each site, and the share left of each pool. */
  readonly #whole: Float64Array;
  #left: Float64Array;

  constructor(problem: Problem, kinds: readonly Kind[], highs: Highs, model: Model) {
    this.#problem = problem;
    this.#highs = highs;
    this.#model = model;
    const wanted = new Set(kinds);
    this.#whole = Float64Array.from([
      ...problem.kinds.map((kind) => (wanted.has(kind) ? kind.jobs * kind.count : 0)),
      ...problem.sites.map(({ hosts }) => hosts),
      ...problem.pools.map(() => 1),
    ]);
    this.#left = this.#whole.slice();
    model.options.set({
      output_flag: false,
      presolve: 'off',
      simplex_strategy: 0,
      simplex_scale_strategy: 0,
    });
    for (const _ of this.#whole) model.addRow(0, 0, { indices: [], values: [] });
    penaltiesOf(problem).forEach((penalty, row) => {
      model.addCol(penalty, 0, highs.infinity, { indices: [row], values: [1] });
    });
  }

  get size(): number {
    return this.#patterns.length;
  }

  instancesLeft({ index }: Kind): number {
    return Math.max(0, this.#left[index] as number);
  }

  hostsLeft({ index }: Site): number {
    return this.#left[this.#problem.kinds.length + index] as number;
  }

  /** False when it has the pattern already. */
  add(pattern: Pattern): boolean {
    const entries = this.#entriesOf(pattern);
    const cost = costOf(pattern);
    const key = `${[...entries].sort(([a], [b]) => a - b)} ${cost}`;
    if (this.#known.has(key)) return false;
    this.#known.add(key);
    this.#patterns.push(pattern);
    this.#model.addCol(cost, 0, this.#highs.infinity, {
      indices: [...entries.keys()],
      values: [...entries.values()],
    });
    return true;
  }

  /** Takes hosts with this pattern out of what is left to decide. */
  commit(pattern: Pattern, hosts: number): void {
    for (const [row, amount] of this.#entriesOf(pattern))
      this.#left[row] = Math.max(0, (this.#left[row] as number) - amount * hosts);
  }

  /** Bars the patterns that hold more than is left to place. They would flatter the relaxation. */
  retireSurplus(): void {
    const uppers = this.#patterns.map((pattern) => (this.#overfills(pattern) ? 0 : this.#highs.infinity));
    const from = this.#problem.kinds.length;
    if (uppers.length > 0)
      this.#model.changeColsBounds(
        { kind: 'range', from, to: from + uppers.length - 1 },
        uppers.map(() => 0),
        uppers,
      );
  }

  /** Adds the pattern without what is not left to place. */
  addTrimmed(pattern: Pattern): void {
    if (!this.#overfills(pattern)) return;
    const { site, contents } = pattern;
    const taken = new Map<Kind, number>();
    const kept = contents.map(([kind, option, copies]) => {
      const wanted = Math.min(copies, this.instancesLeft(kind) - (taken.get(kind) ?? 0));
      taken.set(kind, wanted + (taken.get(kind) ?? 0));
      return [kind, option, wanted] as const;
    });
    this.add({ site, contents: kept.filter(([, , copies]) => copies > 0) });
  }

  reset(): void {
    this.#left = this.#whole.slice();
    this.retireSurplus();
  }

  solve(deadline: number): Relaxation | undefined {
    const kinds = this.#problem.kinds.length;
    const { infinity } = this.#highs;
    this.#model.changeRowsBounds(
      { kind: 'range', from: 0, to: this.#left.length - 1 },
      this.#left.map((left, row) => (row < kinds ? left : -infinity)),
      this.#left.map((left, row) => (row < kinds ? infinity : left)),
    );
    if (!runUntil(this.#highs, this.#model, deadline)) return undefined;
    const { colValue, rowDual } = this.#model.getSolution();
    const uses: Array<[Pattern, number]> = [];
    this.#patterns.forEach((pattern, place) => {
      const hosts = colValue[kinds + place] as number;
      if (hosts > 1e-6) uses.push([pattern, hosts]);
    });
    return { cost: this.#model.getObjectiveValue(), duals: rowDual, uses };
  }

  /** Duals that share a cost out among the instances by their size: a fair guess before any are known. */
  dualsBy(sizeOf: (kind: Kind) => number, cost: number): Float64Array {
    const sizes = new Float64Array(this.#whole.length);
    sizes.set(this.#problem.kinds.map(sizeOf));
    const total = sizes.reduce((sum, size, row) => sum + size * (this.#whole[row] as number), 0);
    return sizes.map((size) => (total === 0 ? 0 : (size * cost) / total));
  }

  pricesOf(duals: Float64Array): Prices {
    const { kinds, sites } = this.#problem;
    const isSite = (row: number): boolean => row >= kinds.length && row < kinds.length + sites.length;
    return {
      total: duals.reduce(
        (sum, dual, row) => (isSite(row) ? sum : sum + dual * (this.#left[row] as number)),
        0,
      ),
      ofInstance: ({ index }) => duals[index] as number,
      ofHost: ({ index }) => -(duals[kinds.length + index] as number),
      ofPooled: (draws) =>
        draws.reduce((sum, draw) => {
          const [row, share] = this.#poolEntry(draw);
          return sum - share * (duals[row] as number);
        }, 0),
    };
  }

  #overfills({ contents }: Pattern): boolean {
    return contents.some(([kind, , copies]) => copies > this.instancesLeft(kind));
  }

  #entriesOf({ site, contents }: Pattern): Map<number, number> {
    const entries = new Map([[this.#problem.kinds.length + site.index, 1]]);
    const count = (row: number, amount: number): void =>
      void entries.set(row, amount + (entries.get(row) ?? 0));
    for (const [kind, option, copies] of contents) {
      count(kind.index, copies);
      for (const [row, share] of option.pooled.map((draw) => this.#poolEntry(draw)))
        count(row, share * copies);
    }
    return entries;
  }

  #poolEntry({ row, amount }: Draw): [row: number, share: number] {
    const { kinds, sites, pools } = this.#problem;
    return [kinds.length + sites.length + row, amount / Math.max(1, (pools[row] as Row).room)];
  }
}

export function costOf({ site, contents }: Pattern): number {
  return contents.reduce(
    (sum, [kind, option, copies]) => sum + copies * ((site.costs[kind.index] as number) + option.cost),
    site.openingCost,
  );
}

/** Weights can only suggest the order of priorities. Plans are compared strictly when they are entered. */
function penaltiesOf({ kinds, sites, tiers }: Problem): number[] {
  let dearest = 1;
  for (const { costs, openingCost } of sites) {
    for (const cost of costs) if (Number.isFinite(cost)) dearest = Math.max(dearest, cost + openingCost);
  }
  const largestJob = kinds.reduce((most, { count }) => Math.max(most, count), 1);
  const factor = Math.min(MOST_TIER_FACTOR, MOST_TIER_RANGE ** (1 / Math.max(1, tiers - 1)));
  return kinds.map(
    ({ tier, count }) => (PENALTY * dearest * largestJob * factor ** (tiers - 1 - tier)) / count,
  );
}
