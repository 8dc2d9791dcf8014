import { getOrInsert } from '@berth/base';
import type { Batch } from '@berth/engine';
import { type Host, isInUse, type Needs, type Pick, type Tree } from '@berth/state';
import { type CostCurve, costOfUsage } from '../search/problem.ts';

const FLAT: CostCurve = { linear: 0, quadratic: 0 };

/**
 * The strategy as an objective for the whole batch. `spread` is the increase in used² / capacity over all trees and
 * resource classes, which is minimal at equal utilization. The other strategies count the hosts that come into use. As
 * in the engine, one instance costs at most the strategy's weight, so the other weights keep their meaning.
 */
export class BatchStrategy {
  readonly spreads: boolean;
  /** By resource class: the largest amount that any instance of the batch requests. */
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
      this.#classWeights.set(resourceClass, (this.#weight * weightOf(resourceClass)) / (weights || 1) / amount);
  }

  /** An instance's amount of each resource class, as a fraction of `largest`. */
  sharesOf({ totals }: Needs): number[] {
    return [...this.largest].map(([resourceClass, max]) => (totals.get(resourceClass) ?? 0) / max);
  }

  sizeOf(needs: Needs): number {
    return this.sharesOf(needs).reduce((sum, share) => sum + share, 0);
  }

  openingCost(host: Host): number {
    return this.spreads || isInUse(host) ? 0 : this.#weight;
  }

  /** The cost of added usage of one resource class on a host's tree or a pool. */
  curveOf({ providers }: Tree, resourceClass: string): CostCurve {
    if (!this.spreads) return FLAT;
    let [used, capacity] = [0, 0];
    for (const provider of providers) {
      used += provider.used.get(resourceClass) ?? 0;
      capacity += provider.supplies.get(resourceClass)?.capacity ?? 0;
    }
    const quadratic = (this.#classWeights.get(resourceClass) ?? 0) / (2 * Math.max(capacity, 1));
    return { linear: 2 * used * quadratic, quadratic };
  }

  /** The marginal cost of one more instance on the current fleet. */
  costOf(host: Host, picks: readonly Pick[]): number {
    if (!this.spreads) return this.openingCost(host);
    const addedByTree = new Map<Tree, Map<string, number>>();
    for (const { demand, provider } of picks) {
      const added = getOrInsert(addedByTree, provider.tree as Tree, () => new Map());
      for (const [resourceClass, amount] of demand.amounts)
        added.set(resourceClass, amount + (added.get(resourceClass) ?? 0));
    }
    let cost = 0;
    for (const [tree, added] of addedByTree) {
      for (const [resourceClass, amount] of added) cost += costOfUsage(this.curveOf(tree, resourceClass), amount);
    }
    return cost;
  }
}
