import { formatList, type NearMiss } from '@berth/api';
import { sumOf } from '@berth/base';
import {
  canShare,
  canSupply,
  type Demand,
  freeCapacity,
  type Host,
  isHeldAgainst,
  maxAllocation,
  type Needs,
  type Pick,
  type Provider,
  reservedAgainst,
} from '@berth/state';
import { amountOf } from '../providers/demands.ts';
import { sharedRoomOf } from '../providers/numa-division.ts';
import { poolSplitsOf } from '../providers/pool-splits.ts';
import { findProviders } from '../providers/provider-search.ts';
import type { PlacementContext } from '../scoring/candidates.ts';
import { describeProvider, suppliersOf } from './suppliers.ts';

/** How much one provider lacks of one resource class for one demand. */
interface ProviderShortage {
  readonly demand: Demand;
  /** The host itself stands for the NUMA nodes that may share the demand. */
  readonly provider: Provider;
  readonly nodes?: readonly Provider[];
  readonly resourceClass: string;
  readonly missing: number;
  /** The capacity is free, but the amount exceeds the provider's `maxUnit`. */
  readonly overMaxUnit: boolean;
}

/** All that a host lacks for one instance. */
export interface HostShortfall {
  readonly host: Host;
  /** Empty when each demand fits on its own, but not in the requested arrangement. */
  readonly shortages: readonly ProviderShortage[];
  /** The sum of the shortages, each as a fraction of the instance's total for its class. */
  readonly size: number;
}

/** Greedily assigns each unit to the provider with the smallest shortage, and collects the shortages. */
export function shortfallOf(host: Host, needs: Needs): HostShortfall {
  const picks: Pick[] = [];
  const shortages: ProviderShortage[] = [];
  // Most hosts leave nothing to choose, and a refusal runs this for each of them.
  const isAlone = host.providers.length + host.pools.length === 1;
  for (const demand of needs.demands) {
    if (isAlone && !canSupply(host.root, demand)) continue;
    const chosen = isAlone
      ? [{ provider: host.root, lacking: shortagesIn(host.root, demand, picks, needs) }]
      : closestSuppliersOf(host, demand, picks, needs);
    for (const { provider, lacking } of chosen) {
      picks.push({ provider, demand });
      for (const shortage of lacking) shortages.push(shortage);
    }
  }
  return { host, shortages, size: sizeOf(shortages, needs) };
}

/** A supplier for each unit of the demand. */
function closestSuppliersOf(
  host: Host,
  demand: Demand,
  picks: readonly Pick[],
  needs: Needs,
): Array<{ provider: Provider; lacking: ProviderShortage[] }> {
  const nodes = host.numaNodes.filter((node) => canShare(node, demand));
  const choices = suppliersOf(host, demand).map((provider) => {
    const isShared = nodes.length > 1 && nodes.includes(provider);
    const lacking = isShared ? shortagesAmong(nodes, host, demand, needs) : shortagesIn(provider, demand, picks, needs);
    return { provider: isShared ? host.root : provider, lacking, size: sizeOf(lacking, needs) };
  });
  return choices.sort((a, b) => a.size - b.size).slice(0, demand.count);
}

function sizeOf(shortages: readonly ProviderShortage[], { totals }: Needs): number {
  return shortages.reduce((size, { missing, resourceClass }) => size + missing / (totals.get(resourceClass) ?? 1), 0);
}

/** Uses plain loops, because a refusal runs this for every provider in the fleet. */
function shortagesIn(provider: Provider, demand: Demand, picks: readonly Pick[], needs: Needs): ProviderShortage[] {
  const shortages: ProviderShortage[] = [];
  for (const [resourceClass, amount] of demand.amounts) {
    let before = 0;
    for (const pick of picks) if (pick.provider === provider) before += amountOf(pick.demand, resourceClass);
    const overCapacity = excessOver(freeCapacity(provider, resourceClass, needs), before, amount);
    const overMaxUnit = overCapacity <= 0;
    const missing = overMaxUnit ? excessOver(maxAllocation(provider, resourceClass), before, amount) : overCapacity;
    if (missing > 0) shortages.push({ demand, provider, resourceClass, overMaxUnit, missing });
  }
  return shortages;
}

function shortagesAmong(nodes: readonly Provider[], { root }: Host, demand: Demand, needs: Needs): ProviderShortage[] {
  return demand.amounts.flatMap(([resourceClass, amount]) => {
    const missing = amount - sharedRoomOf(demand, { providers: nodes, needs });
    const overMaxUnit =
      amount > sumOf(nodes, (node) => maxAllocation(node, resourceClass)) &&
      amount <= sumOf(nodes, (node) => freeCapacity(node, resourceClass, needs));
    return missing > 0 ? { demand, provider: root, nodes, resourceClass, overMaxUnit, missing } : [];
  });
}

/** How much of `amount` doesn't fit under `limit`, when `before` is already allocated. */
function excessOver(limit: number, before: number, amount: number): number {
  return before > Math.max(limit, 0) ? amount : before + amount - limit;
}

export function fitsWhenEmpty(host: Host, { needs, fleet, budget }: PlacementContext): boolean {
  const problem = { needs, policy: fleet.policy, asIfEmpty: true };
  return poolSplitsOf(host, needs).splits.some(
    ({ fromTree, fromPools, pools }) =>
      findProviders({ ...problem, providers: pools, units: fromPools }, budget) &&
      findProviders({ ...problem, providers: host.providers, units: fromTree }, budget),
  );
}

export function lacksOnlyCapacity({ shortages }: HostShortfall): boolean {
  return shortages.length > 0 && !shortages.some(({ overMaxUnit }) => overMaxUnit);
}

export function nearMissOf({ host, shortages }: HostShortfall): NearMiss {
  const short: Record<string, number> = {};
  for (const { resourceClass, missing } of shortages) short[resourceClass] = (short[resourceClass] ?? 0) + missing;
  const part = shortages.find(({ demand }) => demand.part !== undefined)?.demand.part;
  const pool = shortages.find(({ provider }) => provider.report?.shared)?.provider.name;
  return { host: host.name, short, ...(part && { part }), ...(pool && { pool }) };
}

/** For example "lacks 1024 MEMORY_MB". */
export function describeShortfall({ host, shortages }: HostShortfall, needs: Needs): string {
  const { definition } = needs;
  const overMaxUnit = shortages.find((shortage) => shortage.overMaxUnit);
  if (overMaxUnit) {
    const { provider, nodes = [provider], resourceClass } = overMaxUnit;
    const max = sumOf(nodes, (each) => maxAllocation(each, resourceClass));
    return `gives one instance at most ${max} ${resourceClass}${describeLocation(overMaxUnit, host)} (maxUnit)`;
  }
  if (shortages.length > 0) {
    const lacks = formatList(
      shortages.map((shortage) => `${shortage.missing} ${shortage.resourceClass}${describeLocation(shortage, host)}`),
    );
    const anyHas = (test: (provider: Provider, resourceClass: string) => boolean): boolean =>
      shortages.some(({ provider, nodes = [provider], resourceClass }) =>
        nodes.some((each) => test(each, resourceClass)),
      );
    const isReserved = (provider: Provider, name: string): boolean => reservedAgainst(provider, needs, name) > 0;
    const isBooked = (provider: Provider, name: string): boolean =>
      isReserved(provider, name) &&
      [...provider.reservations.values()].some(
        (hold) => hold.bookedUntil !== undefined && isHeldAgainst(hold, needs, provider),
      );
    if (anyHas(isBooked)) return `lacks ${lacks}, as room there is booked`;
    if (anyHas(isReserved)) return `lacks ${lacks}, as room there is held for requests that are waiting`;
    if (anyHas(({ counted, used }, name) => (counted.get(name) ?? 0) > (used.get(name) ?? 0)))
      return `lacks ${lacks}, counting what is still in use of providers that have changed or are lost`;
    return `lacks ${lacks}`;
  }
  const arrangements = [
    ...(definition.isolate ? ['with each on a provider of its own (isolate)'] : []),
    ...(definition.sameSubtree ?? []).map((parts) => `with ${formatList(parts)} in one subtree (sameSubtree)`),
  ];
  return `has room for each part, but not ${formatList(arrangements) || 'for all of them together'}`;
}

function describeLocation({ demand, provider }: ProviderShortage, host: Host): string {
  const where = provider === host.root ? '' : ` in ${describeProvider(provider)}`;
  return demand.part === undefined ? where : `${where} for part ${demand.part}`;
}
