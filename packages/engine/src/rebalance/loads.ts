import type { Balance, Place } from '@berth/contracts';
import { byName, drawsOf, type Fleet, type Host, residentsOf, totalsOf } from '@berth/fleet';

/** What an instance draws from its host's tree, by class. Pools are left out: a move doesn't change their load. */
export type Size = ReadonlyArray<readonly [resourceClass: string, amount: number]>;

interface Stock {
  capacity: number;
  used: number;
}

/** A host as it will be once the moves that are under way, and those planned so far, are done. */
export interface Load {
  readonly host: Host;
  readonly stocks: ReadonlyMap<string, Stock>;
  instances: number;
}

/** Every host's load, and the two measures that a rebalance improves. */
export class Loads {
  readonly #fleet: Fleet;
  readonly #byName = new Map<string, Load>();
  /** By class, over the hosts that count. */
  readonly #capacities = new Map<string, number>();
  hostsInUse = 0;

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
    for (const host of [...fleet.hosts.values()].sort(byName)) {
      const { root } = host;
      if (root.occupants > 0) this.hostsInUse += 1;
      if (host.report.baremetal || (root.closure && root.occupants === 0)) continue;
      const load = { host, stocks: stocksOf(host), instances: root.occupants };
      this.#byName.set(host.name, load);
      for (const resident of residentsOf(root))
        if (resident.move) this.shift(load, this.sizeOf(resident), -1);
      for (const [resourceClass, { capacity }] of load.stocks)
        this.#capacities.set(resourceClass, capacity + (this.#capacities.get(resourceClass) ?? 0));
    }
  }

  /** By name. Bare metal is left out, and so is an empty host that takes nothing. */
  get all(): Load[] {
    return [...this.#byName.values()];
  }

  get balance(): Balance {
    let [variance, weights] = [0, 0];
    const sums = new Map<string, { used: number; squares: number }>();
    for (const { stocks } of this.#byName.values()) {
      for (const [resourceClass, { used, capacity }] of stocks) {
        if (used === 0) continue;
        const sum = sums.get(resourceClass) ?? { used: 0, squares: 0 };
        sums.set(resourceClass, { used: sum.used + used, squares: sum.squares + used ** 2 / capacity });
      }
    }
    for (const [resourceClass, { used, squares }] of sums) {
      const capacity = this.#capacities.get(resourceClass) ?? 1;
      variance += this.#weightOf(resourceClass) * (squares - used ** 2 / capacity);
      weights += this.#weightOf(resourceClass) * capacity;
    }
    const unevenness = Math.sqrt(Math.max(0, variance) / (weights || 1));
    return { hostsInUse: this.hostsInUse, unevenness: Number(unevenness.toFixed(6)) };
  }

  sizeOf({ allocations }: Place): Size {
    const own = drawsOf(allocations).filter(([provider]) => !this.#fleet.pools.has(provider));
    return Object.entries(totalsOf(own)).sort();
  }

  shift(load: Load, size: Size, step: 1 | -1): void {
    for (const [resourceClass, amount] of size) {
      const stock = load.stocks.get(resourceClass);
      if (stock) stock.used += step * amount;
    }
    load.instances += step;
    if (load.instances === (step > 0 ? 1 : 0)) this.hostsInUse += step;
  }

  /** By how much one instance more, or one less, changes the variance of the used shares. */
  varianceOf({ stocks }: Load, size: Size, step: 1 | -1): number {
    let change = 0;
    for (const [resourceClass, amount] of size) {
      const stock = stocks.get(resourceClass);
      if (stock)
        change +=
          (this.#weightOf(resourceClass) * amount * (amount + 2 * step * stock.used)) / stock.capacity;
    }
    return change;
  }

  /** The instance's share of the whole fleet, summed over its classes. */
  bulkOf(size: Size): number {
    return size.reduce((sum, [resourceClass, amount]) => sum + this.#weightOf(resourceClass) * amount, 0);
  }

  #weightOf(resourceClass: string): number {
    return (
      (this.#fleet.policy.resourceWeights[resourceClass] ?? 1) / (this.#capacities.get(resourceClass) ?? 1)
    );
  }
}

/** The mean used share of the host's classes. */
export function fullnessOf({ stocks }: Load): number {
  let sum = 0;
  for (const { used, capacity } of stocks.values()) sum += used / capacity;
  return sum / (stocks.size || 1);
}

function stocksOf({ providers }: Host): Map<string, Stock> {
  const stocks = new Map<string, Stock>();
  for (const { supplies, used } of providers) {
    for (const [resourceClass, { capacity }] of supplies) {
      if (capacity === 0) continue;
      const stock = stocks.get(resourceClass) ?? { capacity: 0, used: 0 };
      stock.capacity += capacity;
      stock.used += used.get(resourceClass) ?? 0;
      stocks.set(resourceClass, stock);
    }
  }
  return stocks;
}
