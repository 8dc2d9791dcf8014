// The one module with dense arithmetic: column generation spends its time here.

export interface Item {
  readonly profit: number;
  /** By dimension, in the units of the rooms. */
  readonly weights: Float64Array;
  /** Items of one family share its allowance. */
  readonly family: number;
}

export interface Packing<Packed extends Item> {
  /** The best found that is worth more than the threshold; empty if there is none. */
  readonly contents: ReadonlyArray<readonly [item: Packed, copies: number]>;
  /** No packing is worth more than this, or than the threshold. */
  readonly ceiling: number;
}

const WEIGHING_ROUNDS = 3;

/** The most profitable items that fit the rooms together, as far as `steps` of branch and bound can tell. */
export function pack<Packed extends Item>(
  items: readonly Packed[],
  rooms: Float64Array,
  allowances: Float64Array,
  threshold: number,
  steps: number,
): Packing<Packed> {
  const { ranked, ceiling } = rank(undominated(items, rooms, allowances), rooms, allowances);
  if (ceiling <= threshold) return { contents: [], ceiling: threshold };
  const search = new Search(ranked, rooms, allowances, threshold, steps);
  search.extend(Int32Array.from(ranked.keys()), ranked.length, 0, 1);
  const contents = search.best.map(([place, copies]) => [ranked[place]?.item as Packed, copies] as const);
  return { contents, ceiling: search.steps > 0 ? search.profit : ceiling };
}

/** An item is of no use beside one that is no heavier, earns no less, and can't run out. */
function undominated<Packed extends Item>(
  items: readonly Packed[],
  rooms: Float64Array,
  allowances: Float64Array,
): Packed[] {
  const spare = allowances.slice();
  for (const { weights, family } of items)
    spare[family] = (spare[family] as number) - copiesWithin(weights, rooms);
  const plentiful: Float64Array[] = [];
  return items
    .toSorted((a, b) => b.profit - a.profit)
    .filter(({ weights, family }) => {
      if (plentiful.some((other) => copiesWithin(other, weights) > 0)) return false;
      if ((spare[family] as number) >= 0) plentiful.push(weights);
      return true;
    });
}

function copiesWithin(weights: Float64Array, rooms: Float64Array): number {
  let copies = Number.POSITIVE_INFINITY;
  for (let at = 0; at < weights.length; at++) {
    const weight = weights[at] as number;
    if (weight > 0) copies = Math.min(copies, Math.floor((rooms[at] as number) / weight));
  }
  return copies;
}

interface Ranked<Packed extends Item = Item> {
  readonly item: Packed;
  /** Its share of one room that stands for them all. */
  readonly bulk: number;
  readonly yield: number;
}

/** Folds the dimensions into one, leaning on those that the best items overfill, and ranks by profit for bulk. */
function rank<Packed extends Item>(
  items: readonly Packed[],
  rooms: Float64Array,
  allowances: Float64Array,
): { ranked: Array<Ranked<Packed>>; ceiling: number } {
  let emphasis = rooms.map(() => 1 / rooms.length);
  let best = { ranked: [] as Array<Ranked<Packed>>, ceiling: Number.POSITIVE_INFINITY };
  for (let round = 0; round < WEIGHING_ROUNDS; round++) {
    const ranked = items.map((item) => weigh(item, rooms, emphasis)).sort((a, b) => b.yield - a.yield);
    const { profit, loads } = fillFractionally(ranked, rooms.length, allowances);
    if (profit < best.ceiling) best = { ranked, ceiling: profit };
    const leaning = emphasis.map(
      (share, at) => share * (0.05 + (loads[at] as number) / (rooms[at] as number)) ** 2,
    );
    const sum = leaning.reduce((total, share) => total + share, 0);
    emphasis = leaning.map((share) => share / sum);
  }
  return best;
}

function weigh<Packed extends Item>(
  item: Packed,
  rooms: Float64Array,
  emphasis: Float64Array,
): Ranked<Packed> {
  let bulk = Number.EPSILON ** 2;
  for (let at = 0; at < rooms.length; at++)
    bulk += ((emphasis[at] as number) * (item.weights[at] as number)) / (rooms[at] as number);
  return { item, bulk, yield: item.profit / bulk };
}

function fillFractionally(
  ranked: readonly Ranked[],
  dimensions: number,
  allowances: Float64Array,
): { profit: number; loads: Float64Array } {
  const loads = new Float64Array(dimensions);
  let [profit, left] = [0, 1];
  for (const { item, bulk } of ranked) {
    const copies = Math.min(allowances[item.family] as number, left / bulk);
    profit += copies * item.profit;
    left -= copies * bulk;
    for (let at = 0; at < dimensions; at++)
      loads[at] = (loads[at] as number) + copies * (item.weights[at] as number);
    if (left <= 0) break;
  }
  return { profit, loads };
}

/** Depth first. Each level keeps only the items that still fit, which is what makes a nearly full host cheap. */
class Search {
  best: Array<readonly [place: number, copies: number]> = [];
  profit: number;
  steps: number;
  readonly #ranked: readonly Ranked[];
  readonly #rooms: Float64Array;
  readonly #weights: Float64Array;
  readonly #allowances: Float64Array;
  readonly #taken: Array<readonly [place: number, copies: number]> = [];
  readonly #lists: Int32Array[] = [];

  constructor(
    ranked: readonly Ranked[],
    rooms: Float64Array,
    allowances: Float64Array,
    threshold: number,
    steps: number,
  ) {
    this.#ranked = ranked;
    this.#rooms = rooms.slice();
    this.#allowances = allowances;
    this.#weights = new Float64Array(ranked.length * rooms.length);
    ranked.forEach(({ item }, place) => {
      this.#weights.set(item.weights, place * rooms.length);
    });
    this.profit = threshold;
    this.steps = steps;
  }

  extend(list: Int32Array, length: number, profit: number, bulkLeft: number): void {
    if (profit > this.profit) [this.profit, this.best] = [profit, [...this.#taken]];
    if (length === 0) return;
    this.#lists[this.#taken.length] ??= new Int32Array(this.#ranked.length);
    const rest = this.#lists[this.#taken.length] as Int32Array;
    for (let at = 0; at < length; at++) {
      const place = list[at] as number;
      const { item, bulk, yield: rate } = this.#ranked[place] as Ranked;
      const most = Math.min(this.#allowances[item.family] as number, copiesWithin(item.weights, this.#rooms));
      for (let copies = most; copies > 0; copies--) {
        if (this.steps <= 0 || profit + rate * bulkLeft <= this.profit) return;
        this.#take(place, item, copies);
        this.#taken.push([place, copies]);
        const fitting = this.#keepFitting(list, at + 1, length, rest);
        this.extend(rest, fitting, profit + copies * item.profit, bulkLeft - copies * bulk);
        this.#taken.pop();
        this.#take(place, item, -copies);
      }
    }
  }

  #keepFitting(list: Int32Array, from: number, to: number, into: Int32Array): number {
    const rooms = this.#rooms;
    const weights = this.#weights;
    const dimensions = rooms.length;
    let kept = 0;
    for (let at = from; at < to; at++) {
      const place = list[at] as number;
      let dimension = 0;
      while (
        dimension < dimensions &&
        (weights[place * dimensions + dimension] as number) <= (rooms[dimension] as number)
      )
        dimension++;
      if (dimension === dimensions) into[kept++] = place;
    }
    this.steps -= 10 + to - from;
    return kept;
  }

  #take(place: number, { family }: Item, copies: number): void {
    const rooms = this.#rooms;
    for (let at = 0; at < rooms.length; at++)
      rooms[at] = (rooms[at] as number) - copies * (this.#weights[place * rooms.length + at] as number);
    this.#allowances[family] = (this.#allowances[family] as number) - copies;
  }
}
