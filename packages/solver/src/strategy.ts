import { type Host, isInUse, type Needs, type Pick, type Tree } from '@berth/fleet';
import type { Batch } from './batch.ts';
import { type Curve, costOfLoad } from './model/problem.ts';

const FLAT: Curve = { slope: 0, bend: 0 };

/**
 * The strategy as a cost of the whole batch. `spread` is the rise in used² / capacity over trees and classes, which
 * is least when the used shares are equal. Any other counts the hosts that come into use. Either way one instance
 * costs at most the strategy's weight, as it does in the engine, so the other weights keep their meaning.
 */
export class Strategy {
  readonly spreads: boolean;
  /** The most that one instance of the batch draws, by class. */
  readonly largest = new Map<string, number>();
  readonly #weight: number;
  readonly #classWeights = new Map<string, number>();

  constructor({ jobs, fleet: { policy } }: Batch) {
    this.spreads = policy.strategy === 'spread';
    this.#weight = policy.costs.strategy;
    for (const { needs } of jobs) {
      for (const [resourceClass, amount] of needs.totals)
        this.largest.set(resourceClass, Math.max(amount, this.largest.get(resourceClass) ?? 0));
    }
    const weightOf = (resourceClass: string): number => policy.resourceWeights[resourceClass] ?? 1;
    const weights = [...this.largest.keys()].reduce((sum, resourceClass) => sum + weightOf(resourceClass), 0);
    for (const [resourceClass, amount] of this.largest)
      this.#classWeights.set(
        resourceClass,
        (this.#weight * weightOf(resourceClass)) / (weights || 1) / amount,
      );
  }

  /** What an instance draws of each class, as a share of the most that any of the batch does. */
  sharesOf({ totals }: Needs): number[] {
    return [...this.largest].map(([resourceClass, most]) => (totals.get(resourceClass) ?? 0) / most);
  }

  sizeOf(needs: Needs): number {
    return this.sharesOf(needs).reduce((sum, share) => sum + share, 0);
  }

  openingCost(host: Host): number {
    return this.spreads || isInUse(host) ? 0 : this.#weight;
  }

  /** What more load of a class costs in a host's tree or a pool. */
  curveOf({ providers }: Tree, resourceClass: string): Curve {
    if (!this.spreads) return FLAT;
    let [used, capacity] = [0, 0];
    for (const provider of providers) {
      used += provider.used.get(resourceClass) ?? 0;
      capacity += provider.supplies.get(resourceClass)?.capacity ?? 0;
    }
    const bend = (this.#classWeights.get(resourceClass) ?? 0) / (2 * Math.max(capacity, 1));
    return { slope: 2 * used * bend, bend };
  }

  /** What one more instance adds, on the fleet as it is. */
  costOf(host: Host, picks: readonly Pick[]): number {
    if (!this.spreads) return this.openingCost(host);
    const loads = new Map<Tree, Map<string, number>>();
    for (const { demand, provider } of picks) {
      const tree = provider.tree as Tree;
      const load = loads.get(tree) ?? new Map<string, number>();
      loads.set(tree, load);
      for (const [resourceClass, amount] of demand.amounts)
        load.set(resourceClass, amount + (load.get(resourceClass) ?? 0));
    }
    let cost = 0;
    for (const [tree, load] of loads) {
      for (const [resourceClass, amount] of load)
        cost += costOfLoad(this.curveOf(tree, resourceClass), amount);
    }
    return cost;
  }
}
