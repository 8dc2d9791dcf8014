// Bounded multidimensional knapsack, solved by branch and bound with a surrogate relaxation as the upper bound.
// Column generation spends most of its time here, hence the typed arrays.

export interface Item {
  readonly profit: number;
  /** By dimension, in the units of the capacities. */
  readonly weights: Float64Array;
  /** The items of one family share one limit on their number of copies. */
  readonly family: number;
}

export interface Packing<Packed extends Item> {
  /** The best packing found with a profit above the threshold; empty if there is none. */
  readonly contents: ReadonlyArray<readonly [item: Packed, copies: number]>;
  /** No packing has a higher profit. It is never below the threshold. */
  readonly upperBound: number;
}

const SURROGATE_ROUNDS = 3;

/** Returns the most profitable packing that `steps` steps of branch and bound can find. */
export function solveKnapsack<Packed extends Item>(
  items: readonly Packed[],
  capacities: Float64Array,
  familyLimits: Float64Array,
  threshold: number,
  steps: number,
): Packing<Packed> {
  const { ranked, upperBound } = rank(undominated(items, capacities, familyLimits), capacities, familyLimits);
  if (upperBound <= threshold) return { contents: [], upperBound: threshold };
  const search = new BranchAndBound(ranked, capacities, familyLimits, threshold, steps);
  search.extend(Int32Array.from(ranked.keys()), ranked.length, 0, 1);
  const contents = search.best.map(([position, copies]) => [ranked[position]?.item as Packed, copies] as const);
  return { contents, upperBound: search.steps > 0 ? search.profit : upperBound };
}

/** Drops an item if another is no heavier, is no less profitable, and can't reach its family's limit. */
function undominated<Packed extends Item>(
  items: readonly Packed[],
  capacities: Float64Array,
  familyLimits: Float64Array,
): Packed[] {
  const surplus = familyLimits.slice();
  for (const { weights, family } of items)
    surplus[family] = (surplus[family] as number) - copiesWithin(weights, capacities);
  const unlimited: Float64Array[] = [];
  return items
    .toSorted((a, b) => b.profit - a.profit)
    .filter(({ weights, family }) => {
      if (unlimited.some((other) => copiesWithin(other, weights) > 0)) return false;
      if ((surplus[family] as number) >= 0) unlimited.push(weights);
      return true;
    });
}

function copiesWithin(weights: Float64Array, capacities: Float64Array): number {
  let copies = Number.POSITIVE_INFINITY;
  for (let at = 0; at < weights.length; at++) {
    const weight = weights[at] as number;
    if (weight > 0) copies = Math.min(copies, Math.floor((capacities[at] as number) / weight));
  }
  return copies;
}

interface Ranked<Packed extends Item = Item> {
  readonly item: Packed;
  /** The item's weight in the surrogate constraint, whose capacity is 1. */
  readonly surrogateWeight: number;
  readonly efficiency: number;
}

/**
 * Combines the dimensions into one surrogate constraint, and ranks the items by profit per surrogate weight. Each round
 * raises the multipliers of the dimensions that the fractional solution overfills.
 */
function rank<Packed extends Item>(
  items: readonly Packed[],
  capacities: Float64Array,
  familyLimits: Float64Array,
): { ranked: Array<Ranked<Packed>>; upperBound: number } {
  let multipliers = capacities.map(() => 1 / capacities.length);
  let best = { ranked: [] as Array<Ranked<Packed>>, upperBound: Number.POSITIVE_INFINITY };
  for (let round = 0; round < SURROGATE_ROUNDS; round++) {
    const ranked = items
      .map((item) => toRanked(item, capacities, multipliers))
      .sort((a, b) => b.efficiency - a.efficiency);
    const { profit, usage } = fillFractionally(ranked, capacities.length, familyLimits);
    if (profit < best.upperBound) best = { ranked, upperBound: profit };
    const adjusted = multipliers.map(
      (share, at) => share * (0.05 + (usage[at] as number) / (capacities[at] as number)) ** 2,
    );
    const sum = adjusted.reduce((total, share) => total + share, 0);
    multipliers = adjusted.map((share) => share / sum);
  }
  return best;
}

function toRanked<Packed extends Item>(
  item: Packed,
  capacities: Float64Array,
  multipliers: Float64Array,
): Ranked<Packed> {
  let surrogateWeight = Number.EPSILON ** 2;
  for (let at = 0; at < capacities.length; at++)
    surrogateWeight += ((multipliers[at] as number) * (item.weights[at] as number)) / (capacities[at] as number);
  return { item, surrogateWeight, efficiency: item.profit / surrogateWeight };
}

function fillFractionally(
  ranked: readonly Ranked[],
  dimensions: number,
  familyLimits: Float64Array,
): { profit: number; usage: Float64Array } {
  const usage = new Float64Array(dimensions);
  let [profit, left] = [0, 1];
  for (const { item, surrogateWeight } of ranked) {
    const copies = Math.min(familyLimits[item.family] as number, left / surrogateWeight);
    profit += copies * item.profit;
    left -= copies * surrogateWeight;
    for (let at = 0; at < dimensions; at++) usage[at] = (usage[at] as number) + copies * (item.weights[at] as number);
    if (left <= 0) break;
  }
  return { profit, usage };
}

/** Depth-first search. Each level keeps only the items that still fit, which makes a nearly full host fast. */
class BranchAndBound {
  best: Array<readonly [position: number, copies: number]> = [];
  profit: number;
  steps: number;
  readonly #ranked: readonly Ranked[];
  readonly #capacities: Float64Array;
  readonly #weights: Float64Array;
  readonly #familyLimits: Float64Array;
  readonly #taken: Array<readonly [position: number, copies: number]> = [];
  readonly #lists: Int32Array[] = [];

  constructor(
    ranked: readonly Ranked[],
    capacities: Float64Array,
    familyLimits: Float64Array,
    threshold: number,
    steps: number,
  ) {
    this.#ranked = ranked;
    this.#capacities = capacities.slice();
    this.#familyLimits = familyLimits;
    this.#weights = new Float64Array(ranked.length * capacities.length);
    for (const [position, { item }] of ranked.entries()) this.#weights.set(item.weights, position * capacities.length);
    this.profit = threshold;
    this.steps = steps;
  }

  extend(list: Int32Array, length: number, profit: number, capacityLeft: number): void {
    if (profit > this.profit) [this.profit, this.best] = [profit, [...this.#taken]];
    if (length === 0) return;
    this.#lists[this.#taken.length] ??= new Int32Array(this.#ranked.length);
    const rest = this.#lists[this.#taken.length] as Int32Array;
    for (let at = 0; at < length; at++) {
      const position = list[at] as number;
      const { item, surrogateWeight, efficiency } = this.#ranked[position] as Ranked;
      const max = Math.min(this.#familyLimits[item.family] as number, copiesWithin(item.weights, this.#capacities));
      for (let copies = max; copies > 0; copies--) {
        if (this.steps <= 0 || profit + efficiency * capacityLeft <= this.profit) return;
        this.#take(position, item, copies);
        this.#taken.push([position, copies]);
        const fitting = this.#keepFitting(list, at + 1, length, rest);
        this.extend(rest, fitting, profit + copies * item.profit, capacityLeft - copies * surrogateWeight);
        this.#taken.pop();
        this.#take(position, item, -copies);
      }
    }
  }

  #keepFitting(list: Int32Array, from: number, to: number, into: Int32Array): number {
    const capacities = this.#capacities;
    const weights = this.#weights;
    const dimensions = capacities.length;
    let kept = 0;
    for (let at = from; at < to; at++) {
      const position = list[at] as number;
      let dimension = 0;
      while (
        dimension < dimensions &&
        (weights[position * dimensions + dimension] as number) <= (capacities[dimension] as number)
      )
        dimension++;
      if (dimension === dimensions) into[kept++] = position;
    }
    this.steps -= 10 + to - from;
    return kept;
  }

  #take(position: number, { family }: Item, copies: number): void {
    const capacities = this.#capacities;
    for (let at = 0; at < capacities.length; at++)
      capacities[at] =
        (capacities[at] as number) - copies * (this.#weights[position * capacities.length + at] as number);
    this.#familyLimits[family] = (this.#familyLimits[family] as number) - copies;
  }
}
