import type { Allocations, Resources } from '@berth/api';
import type { Proposal } from '../formats/claims.ts';
import { type AllocationEntry, allocationEntries, allocationsFrom } from './allocations.ts';
import type { Demand, Needs } from './needs.ts';
import { partSharesOf } from './pool-shares.ts';
import type { Provider } from './provider.ts';
import type { Host } from './tree.ts';

/** One unit of a demand or a NUMA node's share of it, and the provider chosen for it. */
export interface Pick {
  readonly demand: Demand;
  readonly provider: Provider;
}

/** A NUMA node's share of a class of `resources`. Its demand has only the amount of that share. */
export function shareOf(demand: Demand, node: Provider, amount: number): Pick {
  return { demand: { ...demand, amounts: demand.amounts.map(([name]) => [name, amount]) }, provider: node };
}

export function isAncestorOrSelf(upper: Provider, lower: Provider | undefined): boolean {
  return lower !== undefined && (upper === lower || isAncestorOrSelf(upper, lower.parent));
}

export function allocationsOf(picks: readonly Pick[]): Allocations {
  const entries: AllocationEntry[] = [];
  for (const { demand, provider } of picks)
    for (const [resourceClass, amount] of demand.amounts) entries.push([provider.name, resourceClass, amount]);
  return allocationsFrom(entries);
}

/** Whether the allocations are exactly the sum of the picks. This runs for every claim, so it builds no allocations. */
export function matchesPicks(allocations: Allocations, picks: readonly Pick[]): boolean {
  const entries = allocationEntries(allocations);
  const remainders = entries.map(([, , amount]) => amount);
  for (const { demand, provider } of picks) {
    for (const [resourceClass, amount] of demand.amounts) {
      const index = entries.findIndex((entry) => entry[1] === resourceClass && entry[0] === provider.name);
      if (index < 0) return false;
      remainders[index] = (remainders[index] as number) - amount;
    }
  }
  const hasEntry = (name: string): boolean => entries.some(([provider]) => provider === name);
  return remainders.every((remainder) => remainder === 0) && Object.keys(allocations).every(hasEntry);
}

/** The allocations of a checked proposal's parts, if they can't be told from those of `resources` by class alone. */
export function partAllocationsOf({ host, suppliers }: Proposal, needs: Needs): Allocations | undefined {
  const { resources = {}, parts } = needs.definition;
  if (!parts) return undefined;
  const added = unitsIn(needs).flatMap(({ part, amounts }, unit) =>
    part === undefined ? [] : amounts.map((amount): AllocationEntry => [suppliers?.[unit] ?? host, ...amount]),
  );
  const kept = needs.shares ? partSharesOf(needs.shares, (resourceClass) => resourceClass in resources) : {};
  return ifSharesClass(resources, allocationsFrom([...added, ...allocationEntries(kept)]));
}

/** Each demand, once for each of its units. */
export function unitsIn({ demands }: Needs): Demand[] {
  return demands.flatMap((demand) => new Array<Demand>(demand.count).fill(demand));
}

/** Returns the allocations if they have a class in common with the resources. */
export function ifSharesClass(resources: Resources, allocations: Allocations): Allocations | undefined {
  return allocationEntries(allocations).some(([, resourceClass]) => resourceClass in resources)
    ? allocations
    : undefined;
}

export function proposalOf(instance: number, host: Host, picks: readonly Pick[]): Proposal {
  const ordered = picks.toSorted((a, b) => a.demand.index - b.demand.index);
  const proposal: Proposal = { instance, host: host.name, allocations: allocationsOf(ordered) };
  if (picks.some(({ provider }) => provider !== host.root)) {
    const isFurtherShare = ({ demand }: Pick, at: number): boolean =>
      demand.part === undefined && demand.index === ordered[at - 1]?.demand.index;
    proposal.suppliers = ordered.filter((pick, at) => !isFurtherShare(pick, at)).map(({ provider }) => provider.name);
  }
  return proposal;
}
