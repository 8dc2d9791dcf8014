import { sumOf } from '@berth/base';
import { ANY_REQUEST, type Fleet, numaNodesOf, type Pick, type Place } from '@berth/state';
import type { Cost } from './costs.ts';

/** The number of NUMA nodes that an instance uses beyond the first. selection/lower-bounds.ts has a bound for it. */
export const numaNodesCost: Cost = { name: 'numaNodes', shape: ANY_REQUEST, ofPicks: furtherNodesOf };

export function furtherNodesOf(picks: readonly Pick[]): number {
  if (!picks.some(isUnderNode)) return 0;
  return numaNodesOf(picks.map(({ provider }) => provider)).size - 1;
}

function isUnderNode({ provider }: Pick): boolean {
  return provider.numaNode !== undefined;
}

/** Like `furtherNodesOf`, summed over the places of several instances. */
export function furtherNodesIn(places: readonly Place[], fleet: Fleet): number {
  return sumOf(places, ({ allocations }) =>
    Math.max(0, numaNodesOf(Object.keys(allocations).map((name) => fleet.provider(name))).size - 1),
  );
}
