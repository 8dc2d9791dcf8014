// Stranded capacity is free capacity that the recent requests (the mix) can't use, such as a GPU on a host without
// free cores. To compare resource classes, each gets a price by scarcity, and amounts are summed at those prices.
import { getOrInsert, type Steps, sumOf } from '@berth/base';
import type { Fleet, Host } from '@berth/state';
import { type FlavorFit, FreeCapacity, flavorFitsIn, raiseTo } from './free-capacity.ts';
import type { WeightedFlavor } from './request-mix.ts';

/** How fast a class's price falls as it gets plentiful: a class that would last 9% longer is worth half as much. */
const SCARCITY_EXPONENT = 8;
/** Keeps a flavor that fits almost nowhere from outweighing all the others. */
const MIN_AVAILABILITY = 1 / 20;

/** Resource prices and flavor weights for one request mix on one fleet. */
export interface Valuation {
  /** The value of one unit, by resource class. */
  readonly prices: ReadonlyMap<string, number>;
  /** By flavor: its fraction of the mix, or 0 if it fits no host even when empty. */
  readonly shares: readonly number[];
  /** By flavor: how important it is to keep capacity free for it. The weights sum to 1. */
  readonly weights: readonly number[];
}

interface EqualHosts {
  readonly capacity: FreeCapacity;
  hosts: number;
}

/** The fleet may change between its steps, since the result only estimates what is scarce. */
export function* valuationOf(
  flavors: readonly WeightedFlavor[],
  fleet: Fleet,
  capacityOf: (host: Host) => FreeCapacity,
): Steps<Valuation> {
  const [whenEmpty, now] = [new Map<string, EqualHosts>(), new Map<string, EqualHosts>()];
  const capacities = new Map<string, number>();
  for (const tree of [...fleet.hosts.values(), ...fleet.pools.values()]) {
    if (tree.root.tree !== tree) continue;
    for (const { supplies } of tree.providers)
      for (const [name, { capacity }] of supplies) capacities.set(name, capacity + (capacities.get(name) ?? 0));
    if (tree.report.shared) continue;
    const capacity = capacityOf(tree);
    countHost(capacity, now);
    countHost(FreeCapacity.of(tree, capacity.hostType, true), whenEmpty);
    yield;
  }
  const empty = [...whenEmpty.values()];
  const viable = new Set<number>();
  for (const { capacity } of empty) for (const { usage } of flavorFitsIn(capacity)) viable.add(usage.flavorIndex);
  // Ignore flavors that fit no host, or one oversized request would determine every price.
  const mix = flavors.map((flavor, position) => (viable.has(position) ? flavor : { ...flavor, share: 0 }));
  const prices = pricesOf(mix, new Set(empty.flatMap(({ capacity }) => capacity.hostType.classes)), capacities, fleet);
  const shares = mix.map(({ share }) => share);
  const availabilities = yield* availabilitiesOf(flavors.length, now.values(), prices);
  return { prices, shares, weights: flavorWeightsOf(mix, prices, availabilities) };
}

function valueOfAmounts(amounts: readonly number[], prices: readonly number[]): number {
  let value = 0;
  for (let column = 0; column < amounts.length; column++) value += (amounts[column] ?? 0) * (prices[column] ?? 0);
  return value;
}

export function valueOfNamedAmounts(amounts: Iterable<readonly [string, number]>, prices: Valuation['prices']): number {
  let value = 0;
  for (const [resourceClass, amount] of amounts) value += amount * (prices.get(resourceClass) ?? 0);
  return value;
}

function countHost(capacity: FreeCapacity, counts: Map<string, EqualHosts>): void {
  getOrInsert(counts, capacity.key(), () => ({ capacity, hosts: 0 })).hosts += 1;
}

/** The class that the mix would exhaust first gets the highest price. Stranding a surplus class loses nothing. */
function pricesOf(
  mix: readonly WeightedFlavor[],
  classes: ReadonlySet<string>,
  capacities: ReadonlyMap<string, number>,
  fleet: Fleet,
): Map<string, number> {
  const scarcities = [...classes].flatMap((name) => {
    const capacity = capacities.get(name) ?? 0;
    const demand = sumOf(mix, ({ needs, share }) => share * (needs.totals.get(name) ?? 0));
    return capacity > 0 && demand > 0 ? { name, capacity, pressure: demand / capacity } : [];
  });
  const highest = Math.max(...scarcities.map(({ pressure }) => pressure));
  return new Map(
    scarcities.map(({ name, capacity, pressure }) => [
      name,
      ((fleet.policy.resourceWeights[name] ?? 1) * (pressure / highest) ** SCARCITY_EXPONENT) / capacity,
    ]),
  );
}

/** By flavor: the fraction of the free capacity on its matching hosts that it can use. */
function* availabilitiesOf(
  flavors: number,
  equalHosts: Iterable<EqualHosts>,
  prices: Valuation['prices'],
): Steps<number[]> {
  const free: number[] = new Array(flavors).fill(0);
  const usable: number[] = new Array(flavors).fill(0);
  for (const { capacity, hosts } of equalHosts) {
    const { hostType } = capacity;
    const byClass = hostType.classes.map((name) => hosts * (prices.get(name) ?? 0));
    const value = valueOfAmounts(capacity.totals(), byClass);
    for (const { flavorIndex } of hostType.flavors) free[flavorIndex] = (free[flavorIndex] ?? 0) + value;
    for (const { usage, amounts } of flavorFitsIn(capacity))
      usable[usage.flavorIndex] = (usable[usage.flavorIndex] ?? 0) + valueOfAmounts(amounts, byClass);
    yield;
  }
  return free.map((value, index) => (value > 0 ? (usable[index] ?? 0) / value : 0));
}

/**
 * A flavor's weight is the geometric mean of its share by instances and its share by capacity, divided by its
 * availability. With instances alone, small requests would fragment every empty host and starve a rare large one. With
 * capacity alone, the other flavors would strand capacity to stay off the large one's hosts.
 */
function flavorWeightsOf(
  mix: readonly WeightedFlavor[],
  prices: Valuation['prices'],
  availabilities: readonly number[],
): number[] {
  const weights = mix.map(
    ({ needs, share }, index) =>
      (share * Math.sqrt(valueOfNamedAmounts(needs.totals, prices))) /
      ((availabilities[index] ?? 0) + MIN_AVAILABILITY),
  );
  const total = sumOf(weights, (weight) => weight);
  return weights.map((weight) => (total > 0 ? weight / total : 0));
}

/**
 * The value of the free capacity that the mix can't use, as the mean of two estimates. A single request reveals
 * fragments that are too small for it; a stream of requests reveals that one class runs out long before another.
 */
export function strandedValueOf(capacity: FreeCapacity, { prices, weights, shares }: Valuation): number {
  const flavorFits = flavorFitsIn(capacity);
  const byClass = capacity.hostType.classes.map((name) => prices.get(name) ?? 0);
  let usableByOne = 0;
  for (const { usage, amounts } of flavorFits)
    usableByOne += (weights[usage.flavorIndex] ?? 0) * valueOfAmounts(amounts, byClass);
  const usableByStream = valueOfAmounts(amountsUsableByStream(flavorFits, shares, byClass.length), byClass);
  return valueOfAmounts(capacity.totals(), byClass) - (usableByOne + usableByStream) / 2;
}

/** By class: how much a stream of the flavors that request it would allocate before some class runs out. */
function amountsUsableByStream(flavorFits: readonly FlavorFit[], shares: readonly number[], classes: number): number[] {
  const reachable: number[] = new Array(classes).fill(0);
  for (const { amounts } of flavorFits) raiseTo(reachable, amounts);
  return reachable.map((_, column) => {
    const amounts = meanDemand(flavorFits, shares, column, classes);
    const rounds = Math.min(...amounts.map((amount, other) => (amount ? (reachable[other] ?? 0) / amount : Infinity)));
    return amounts[column] ? rounds * amounts[column] : 0;
  });
}

/** By class: the demand of the flavors that request the class `asked`, weighted by their shares. */
function meanDemand(fits: readonly FlavorFit[], shares: readonly number[], asked: number, classes: number): number[] {
  const amounts: number[] = new Array(classes).fill(0);
  for (const { usage } of fits) {
    if (!usage.totals[asked]) continue;
    const share = shares[usage.flavorIndex] ?? 0;
    for (let column = 0; column < classes; column++)
      amounts[column] = (amounts[column] ?? 0) + share * (usage.totals[column] ?? 0);
  }
  return amounts;
}
