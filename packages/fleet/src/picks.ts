import type { Allocations, Proposal, Resources } from '@berth/contracts';
import { allocationsFrom, beyond, type Draw, drawsOf } from './allocations.ts';
import type { Demand, Needs } from './needs.ts';
import type { Provider } from './provider.ts';
import type { Host } from './tree.ts';

/** One unit of a demand, and the provider that supplies it. */
export interface Pick {
  readonly demand: Demand;
  readonly provider: Provider;
}

/** Whether one provider is, or is above, another. */
export function covers(upper: Provider, lower: Provider | undefined): boolean {
  return lower !== undefined && (upper === lower || covers(upper, lower.parent));
}

export function allocationsOf(picks: readonly Pick[]): Allocations {
  const draws: Draw[] = [];
  for (const { demand, provider } of picks)
    for (const [resourceClass, amount] of demand.amounts) draws.push([provider.name, resourceClass, amount]);
  return allocationsFrom(draws);
}

/** Whether the allocations are just what the picks draw. Every claim is put to this, so it builds none of its own. */
export function areDrawnBy(allocations: Allocations, picks: readonly Pick[]): boolean {
  const draws = drawsOf(allocations);
  const rests = draws.map(([, , amount]) => amount);
  for (const { demand, provider } of picks) {
    for (const [resourceClass, amount] of demand.amounts) {
      const place = draws.findIndex((draw) => draw[1] === resourceClass && draw[0] === provider.name);
      if (place < 0) return false;
      rests[place] = (rests[place] as number) - amount;
    }
  }
  const isDrawnOn = (name: string): boolean => draws.some(([provider]) => provider === name);
  return rests.every((rest) => rest === 0) && Object.keys(allocations).every(isDrawnOn);
}

/** What a verified proposal draws for its parts, where the classes alone don't tell. */
export function forPartsOf(
  { host, allocations, suppliers }: Proposal,
  needs: Needs,
): Allocations | undefined {
  const { resources = {}, parts } = needs.definition;
  if (!parts) return undefined;
  const plain = needs.demands.flatMap(({ index, part, amounts }) =>
    part === undefined ? amounts.map((amount): Draw => [suppliers?.[index] ?? host, ...amount]) : [],
  );
  return sharedWith(resources, beyond(allocations, allocationsFrom(plain)));
}

/** The allocations, if they have a class in common with the resources. */
export function sharedWith(resources: Resources, allocations: Allocations): Allocations | undefined {
  return drawsOf(allocations).some(([, resourceClass]) => resourceClass in resources)
    ? allocations
    : undefined;
}

export function proposalOf(instance: number, host: Host, picks: readonly Pick[]): Proposal {
  const ordered = picks.toSorted((a, b) => a.demand.index - b.demand.index);
  const proposal: Proposal = { instance, host: host.name, allocations: allocationsOf(ordered) };
  if (picks.some(({ provider }) => provider !== host.root)) {
    proposal.suppliers = ordered.map(({ provider }) => provider.name);
  }
  return proposal;
}
