import type { Policy } from '@berth/contracts';
import { ANY_REQUEST, type Pick, type Provider } from '@berth/fleet';
import type { Cost } from './cost.ts';
import { DENSE_BASE, denseCost } from './dense.ts';

/**
 * The weighted mean used share of the requested classes after placing, each taken over the tree or pool that
 * supplies it; under `pack`, what is left of it. A class with several suppliers is split by the amounts drawn.
 * `dense` starts from the cost under `pack`.
 */
export const strategy: Cost = {
  name: 'strategy',
  shape: ANY_REQUEST,
  ofHost: (_host, _needs, { policy }) => (policy.strategy === 'dense' ? DENSE_BASE : 0),
  ofPicks(picks, { totals }, { policy }, snapshot) {
    let sum = 0;
    let weights = 0;
    for (const [resourceClass, total] of totals) {
      const weight = policy.resourceWeights[resourceClass] ?? 1;
      weights += weight;
      for (const [providers, drawn] of drawsOf(picks, resourceClass)) {
        sum += weight * (drawn / total) * shareCost(providers, resourceClass, drawn, policy);
      }
    }
    const mean = weights === 0 ? 0 : sum / weights;
    return policy.strategy === 'dense' ? denseCost(mean, snapshot?.stranding(picks) ?? 0) : mean;
  },
};

/** What the strategy thinks of drawing an amount from these providers, taken as one. */
export function shareCost(
  providers: readonly Provider[],
  resourceClass: string,
  drawn: number,
  policy: Policy,
): number {
  let used = drawn;
  let capacity = 0;
  for (const provider of providers) {
    used += provider.used.get(resourceClass) ?? 0;
    capacity += provider.supplies.get(resourceClass)?.capacity ?? 0;
  }
  return costOfShare(used, capacity, policy.strategy === 'spread');
}

export function costOfShare(used: number, capacity: number, spreads: boolean): number {
  const share = used / Math.max(capacity, 1);
  return spreads ? share : 1 - share;
}

type Draw = [tree: readonly Provider[], drawn: number];

function drawsOf(picks: readonly Pick[], wanted: string): Draw[] {
  const draws: Draw[] = [];
  for (const { demand, provider } of picks) {
    for (const [resourceClass, amount] of demand.amounts) {
      if (resourceClass !== wanted || !provider.tree) continue;
      const draw = draws.find(([tree]) => tree === provider.tree?.providers);
      if (draw) draw[1] += amount;
      else draws.push([provider.tree.providers, amount]);
    }
  }
  return draws;
}
