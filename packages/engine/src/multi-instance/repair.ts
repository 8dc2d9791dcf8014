// Repairs that fit more instances of a request by changing the providers, but not the hosts, of those already placed.
import { groupBy } from '@berth/base';
import type { Host, Pick, Provider } from '@berth/state';
import { poolSplitsOf } from '../providers/pool-splits.ts';
import { findProvidersForInstances } from '../providers/provider-search.ts';
import { applyPerRequestRules, hostSideCandidates, type PlacementContext } from '../scoring/candidates.ts';
import { roomOn } from './host-rooms.ts';
import type { PartialPlacement, PlacedInstance } from './partial-placement.ts';

/** The best devices for one instance may leave none for the next. This picks them jointly for each host. */
export function repackHosts(partial: PartialPlacement, count: number, repacked: Set<Host>): void {
  for (const [host, instances] of groupBy(partial.instances, (placed) => placed.host)) {
    let own: readonly PlacedInstance[] | undefined = instances;
    if (repacked.has(host) || host.providers.length + host.pools.length === 1) continue;
    while (own && partial.size < count) own = repackWithOneMore(partial, host, own);
    repacked.add(host);
    partial.context.budget.checkSlice();
  }
}

/** Returns the instances that replace those `before` on the host, if one more fits. */
function repackWithOneMore(
  partial: PartialPlacement,
  host: Host,
  before: readonly PlacedInstance[],
): PlacedInstance[] | undefined {
  const { needs, fleet } = partial.context;
  if (!fleet.constraints.every((constraint) => constraint.admits(host, needs, fleet))) return undefined;
  for (const placed of before) partial.remove(placed);
  let after: PlacedInstance[] | undefined;
  try {
    const mayFit = roomOn(host, needs) > before.length;
    const picked = mayFit ? picksForInstances(partial.context, host, before.length + 1) : undefined;
    after = picked?.map((picks) => ({ host, picks }));
    return after;
  } finally {
    for (const placed of after ?? before) partial.add(placed);
  }
}

function picksForInstances(
  { needs, fleet, budget }: PlacementContext,
  host: Host,
  instanceCount: number,
): Pick[][] | undefined {
  const problem = { needs, policy: fleet.policy };
  for (const { fromTree, fromPools, pools } of poolSplitsOf(host, needs).splits) {
    const inPools = findProvidersForInstances(
      { ...problem, providers: pools, units: fromPools },
      instanceCount,
      budget,
    );
    const inTree =
      inPools &&
      findProvidersForInstances({ ...problem, providers: host.providers, units: fromTree }, instanceCount, budget);
    if (inTree) return inTree.map((picks, instance) => [...picks, ...(inPools[instance] ?? [])]);
  }
  return undefined;
}

/**
 * An instance may have filled another host's only pool when it could have used a different pool or its own host. This
 * finds chains of such reassignments, like augmenting paths in bipartite matching.
 */
export function reassignPools(partial: PartialPlacement, count: number, hosts: readonly Host[]): void {
  const { context } = partial;
  if (!partial.instances.some(({ host, picks }) => picks.some(({ provider }) => provider.root !== host.root))) return;
  const visited = new Set<Provider>();
  const fitOneMore = (host: Host): boolean =>
    hostSideCandidates(host, context)
      .filter((candidate) => applyPerRequestRules(candidate, context))
      .flatMap(({ split }) => split.pools)
      .some((pool) => moveOneOffPool(partial, [pool], visited) && partial.addOnHost(host));
  for (const host of hosts) {
    while (partial.size < count && host.pools.some((pool) => !visited.has(pool)) && fitOneMore(host)) visited.clear();
  }
}

/** Moves one instance's allocation off the first pool in `path`, without using any other pool in `path`. */
function moveOneOffPool(
  partial: PartialPlacement,
  path: readonly [Provider, ...Provider[]],
  visited: Set<Provider>,
): boolean {
  const [pool] = path;
  if (visited.has(pool)) return false;
  visited.add(pool);
  const users = partial.instances.filter(({ picks }) => picks.some(({ provider }) => provider === pool));
  return [...new Map(users.map((instance) => [instance.host, instance])).values()].some(
    (instance) =>
      reallocate(partial, instance, path) ||
      instance.host.pools.some(
        (other) => moveOneOffPool(partial, [other, ...path], visited) && reallocate(partial, instance, path),
      ),
  );
}

function reallocate(partial: PartialPlacement, instance: PlacedInstance, excludedPools: readonly Provider[]): boolean {
  if (!partial.instances.includes(instance)) return false;
  partial.remove(instance);
  let added: PlacedInstance | undefined;
  try {
    added = partial.addOnHost(instance.host, excludedPools);
    return added !== undefined;
  } finally {
    if (!added) partial.add(instance);
  }
}
