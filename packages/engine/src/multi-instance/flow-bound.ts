// Cheap checks that make the backtracking search for a multi-instance request unnecessary: either greedy placement
// is already optimal, or a max-flow relaxation proves that the instances can't all fit.
import { groupBy, sumOf } from '@berth/base';
import {
  canShare,
  type Demand,
  domainOf,
  type Fleet,
  freeCapacity,
  type GroupMembership,
  type Host,
  type Needs,
  type Provider,
  reachableProviders,
} from '@berth/state';
import { amountOf, canServeUnit } from '../providers/demands.ts';
import { findProvidersForInstances } from '../providers/provider-search.ts';
import type { PlacementContext } from '../scoring/candidates.ts';
import { FlowNetwork } from './flow-network.ts';
import type { PartialPlacement } from './partial-placement.ts';

/** Capacity that several hosts share: the member limits of a group's domains, or the free capacity of pools. */
export interface SharedCapacity {
  readonly perInstance: number;
  /** The domains or providers that a host can use, and how much each has left. */
  remainingFor(host: Host): Array<readonly [key: string, left: number]>;
}

const MAX_ROUNDS = 64;
const NO_LIMIT: SharedCapacity = { perInstance: 1, remainingFor: () => [['', Number.MAX_SAFE_INTEGER]] };

/**
 * Whether hosts compete for shared capacity in more than one way. If not, as when racks nest in zones and no pool is
 * used, filling the hosts greedily already places the maximum number of instances.
 */
export function needsBacktracking(hosts: readonly Host[], { needs }: PlacementContext): boolean {
  const levels = [...new Set(crossHostLimits(needs).map(({ level }) => level))];
  const domainsByLevel = levels.length < 2 ? [] : levels.map((level) => hosts.map((host) => domainOf(host, level)));
  return (
    domainsByLevel.some((one) => domainsByLevel.some((other) => !refines(one, other) && !refines(other, one))) ||
    pooledDemands(needs, hosts).length > 0 ||
    (needs.demands.some(({ amounts }) => amounts.length === 0) && hosts.some(({ pools }) => pools.length > 0))
  );
}

/** The hosts in use that can take no more instances whatever the other hosts hold, with their instance counts. */
export function fullHosts(partial: PartialPlacement): Map<Host, number> {
  const { needs, fleet } = partial.context;
  const hostLevelNeeds = { ...needs, memberships: needs.memberships.filter(({ level }) => level === 'host') };
  const full = new Map<Host, number>();
  for (const [host, own] of groupBy(partial.instances, (placed) => placed.host)) {
    const isRejected = !fleet.constraints.every((constraint) => constraint.admits(host, hostLevelNeeds, fleet));
    for (const placed of own) partial.remove(placed);
    if (isRejected || !treeFits(host, own.length + 1, partial.context)) full.set(host, own.length);
    for (const placed of own) partial.add(placed);
  }
  return full;
}

/**
 * Proves by max-flow that `count` instances can't fit. Each instance flows from a domain of one group limit, through
 * its host, to a domain of another limit or to a supplier. The request is infeasible if any such network falls short.
 */
export function isInfeasibleByFlow(
  hosts: readonly Host[],
  full: ReadonlyMap<Host, number>,
  count: number,
  { needs, fleet }: PlacementContext,
): boolean {
  const mayFlow = (sourceSide: SharedCapacity, sinkSide: SharedCapacity): boolean => {
    const network = new FlowNetwork();
    const scale = sinkSide.perInstance;
    for (const host of hosts) {
      for (const [key, left] of sourceSide.remainingFor(host)) {
        network.addEdge('source', `from ${key}`, Math.min(left, count) * scale);
        network.addEdge(`from ${key}`, host, (full.get(host) ?? count) * scale);
      }
      for (const [key, left] of sinkSide.remainingFor(host)) {
        network.addEdge(host, `to ${key}`, count * scale);
        network.addEdge(`to ${key}`, 'sink', left);
      }
    }
    return network.mayCarry('source', 'sink', count * scale, MAX_ROUNDS);
  };
  const limits = crossHostLimits(needs).map((limit) => groupCapacity(limit, fleet));
  const sinkSides = [...limits, ...poolCapacities(needs, hosts), NO_LIMIT];
  return (limits.length > 0 ? limits : [NO_LIMIT]).some((sourceSide, index) =>
    sinkSides.slice(limits.length > 0 ? index + 1 : 0).some((sinkSide) => !mayFlow(sourceSide, sinkSide)),
  );
}

/** Whether the host's own providers fit `instanceCount` times the units that no pool could supply. */
function treeFits(
  { providers, pools }: Host,
  instanceCount: number,
  { needs, fleet, budget }: PlacementContext,
): boolean {
  const units = needs.demands.map((demand) =>
    Math.max(0, demand.count - pools.filter((pool) => canServeUnit(pool, demand)).length),
  );
  const subtrees = needs.subtrees.filter((demands) => demands.every(({ index, count }) => units[index] === count));
  const problem = { providers, needs: { ...needs, subtrees }, units, policy: fleet.policy };
  return findProvidersForInstances(problem, instanceCount, budget) !== undefined;
}

/** Whether hosts that share a domain in `fine` always share one in `coarse`. */
function refines(fine: readonly unknown[], coarse: readonly unknown[]): boolean {
  const within = new Map(fine.map((domain, index) => [domain, coarse[index]]));
  return fine.every((domain, index) => within.get(domain) === coarse[index]);
}

/** The hard anti-affinity rules above host level, which couple the instances on different hosts. */
export function crossHostLimits({ memberships }: Needs): GroupMembership[] {
  return memberships.filter(({ policy, soft, level }) => policy === 'anti-affinity' && !soft && level !== 'host');
}

export function pooledDemands({ demands }: Needs, hosts: readonly Host[]): Demand[] {
  return demands.filter(
    (demand) =>
      demand.amounts.length > 0 && hosts.some(({ pools }) => pools.some((pool) => canServeUnit(pool, demand))),
  );
}

/** How many more instances the shared capacity allows on these hosts together. */
export function remainingIn(hosts: readonly Host[], limit: SharedCapacity): number {
  const remaining = new Map<string, number>();
  for (const host of hosts) for (const [key, left] of limit.remainingFor(host)) remaining.set(key, left);
  return Math.floor(sumOf(remaining.values(), (left) => Math.max(0, left)) / limit.perInstance);
}

export function groupCapacity(limit: GroupMembership, fleet: Fleet): SharedCapacity {
  return {
    perInstance: 1,
    remainingFor(host) {
      const domain = domainOf(host, limit.level) ?? '';
      const members = fleet.groups.domains(limit).get(domain)?.get('') ?? 0;
      return [[domain, Math.max(0, limit.max - members)]];
    },
  };
}

/** One capacity for each demand that a pool could supply, and one for each class that several such demands use. */
function poolCapacities(needs: Needs, hosts: readonly Host[]): SharedCapacity[] {
  const pooled = pooledDemands(needs, hosts);
  const byClass = [...needs.totals.keys()].flatMap((resourceClass) => {
    const competing = pooled.filter((demand) => amountOf(demand, resourceClass) > 0);
    return competing.length > 1 ? classCapacity(resourceClass, competing, hosts, needs) : [];
  });
  return [...pooled.map((demand) => demandCapacity(demand, needs)), ...byClass];
}

export function demandCapacity(demand: Demand, needs: Needs): SharedCapacity {
  const unitsIn = (providers: readonly Provider[]): number =>
    Math.min(
      ...demand.amounts.map(([name, amount]) =>
        Math.floor(sumOf(providers, (provider) => Math.max(0, freeCapacity(provider, name, needs))) / amount),
      ),
    );
  // The NUMA nodes that share a demand count as one supplier.
  const keyOf = (provider: Provider): string =>
    canShare(provider, demand) ? `${provider.root?.name}\n` : provider.name;
  return {
    perInstance: demand.count,
    remainingFor: (host) =>
      Array.from(groupBy(suppliersOfAny(host, [demand]), keyOf), ([key, some]) => [key, unitsIn(some)]),
  };
}

function classCapacity(
  resourceClass: string,
  demands: readonly Demand[],
  hosts: readonly Host[],
  needs: Needs,
): SharedCapacity {
  const perInstance = demands.reduce((sum, demand) => sum + demand.count * amountOf(demand, resourceClass), 0);
  const choices = hosts.map((host) => suppliersOfAny(host, demands));
  const sharing = new Set(choices.filter((suppliers) => suppliers.length > 1).flat());
  // A provider that is the only supplier for all its hosts serves whole instances, so round down.
  const usable = (provider: Provider): number => {
    const free = freeCapacity(provider, resourceClass, needs);
    return sharing.has(provider) ? free : free - (free % perInstance);
  };
  return {
    perInstance,
    remainingFor: (host) => suppliersOfAny(host, demands).map((provider) => [provider.name, usable(provider)]),
  };
}

function suppliersOfAny(host: Host, demands: readonly Demand[]): Provider[] {
  return reachableProviders(host).filter((provider) =>
    demands.some((demand) => canServeUnit(provider, demand) || canShare(provider, demand)),
  );
}
