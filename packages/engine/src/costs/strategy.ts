import type { Policy } from '@berth/api';
import { ANY_REQUEST, type Pick, type Provider } from '@berth/state';
import type { Cost } from './costs.ts';

/** Under `dense`, the fuller host wins a near tie, which keeps whole hosts free for unexpected requests. */
const PACKING_WEIGHT = 1 / 256;
/** The `dense` cost of stranding nothing. It is in `ofHost` because `ofPicks` runs twice and would add it twice. */
const DENSE_BASE = (1 - PACKING_WEIGHT) / 2;

/**
 * Utilization after placement under `spread`, or 1 minus that under `pack`, as a weighted mean over the requested
 * classes. Utilization is measured over the tree or pool that supplies the class; several suppliers are weighted by the
 * amounts they supply. `dense` mainly charges for the capacity that the picks leave unusable (see dense/).
 * selection/lower-bounds.ts repeats this arithmetic, so change the two together.
 */
export const strategyCost: Cost = {
  name: 'strategy',
  shape: ANY_REQUEST,
  ofHost: (_host, _needs, { policy }) => (policy.strategy === 'dense' ? DENSE_BASE : 0),
  ofPicks(picks, { totals }, { policy }, mix) {
    let sum = 0;
    let weights = 0;
    for (const [resourceClass, total] of totals) {
      const weight = policy.resourceWeights[resourceClass] ?? 1;
      weights += weight;
      for (const [providers, allocated] of amountsByTree(picks, resourceClass)) {
        sum += weight * (allocated / total) * allocationCost(providers, resourceClass, allocated, policy);
      }
    }
    const mean = weights === 0 ? 0 : sum / weights;
    if (policy.strategy !== 'dense') return mean;
    return PACKING_WEIGHT * mean + DENSE_BASE * (mix?.strandingOf(picks) ?? 0);
  },
};

/** The strategy's cost of allocating an amount from these providers, treated as one provider. */
export function allocationCost(
  providers: readonly Provider[],
  resourceClass: string,
  allocated: number,
  policy: Policy,
): number {
  let used = allocated;
  let capacity = 0;
  for (const provider of providers) {
    used += provider.counted.get(resourceClass) ?? 0;
    capacity += provider.supplies.get(resourceClass)?.capacity ?? 0;
  }
  return utilizationCost(used, capacity, policy.strategy === 'spread');
}

/** Over capacity the share rises towards 2 and no further, so that the strategy never outweighs the other costs. */
export function utilizationCost(used: number, capacity: number, spreads: boolean): number {
  const utilization = used / Math.max(capacity, 1);
  const share = utilization > 1 ? 2 - 1 / utilization : utilization;
  return spreads ? share : 1 - share;
}

type TreeAmount = [tree: readonly Provider[], allocated: number];

function amountsByTree(picks: readonly Pick[], wanted: string): TreeAmount[] {
  const entries: TreeAmount[] = [];
  for (const { demand, provider } of picks) {
    for (const [resourceClass, amount] of demand.amounts) {
      if (resourceClass !== wanted || !provider.tree) continue;
      const entry = entries.find(([tree]) => tree === provider.tree?.providers);
      if (entry) entry[1] += amount;
      else entries.push([provider.tree.providers, amount]);
    }
  }
  return entries;
}
