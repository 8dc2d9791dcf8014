import type { Allocations, Proposal } from '@berth/contracts';
import type { Demand } from './needs.ts';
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
  const allocations = new Map<string, Record<string, number>>();
  for (const { demand, provider } of picks) {
    for (const [resourceClass, amount] of demand.amounts) {
      const drawn = allocations.get(provider.name) ?? {};
      drawn[resourceClass] = (drawn[resourceClass] ?? 0) + amount;
      allocations.set(provider.name, drawn);
    }
  }
  return Object.fromEntries(allocations);
}

export function proposalOf(instance: number, host: Host, picks: readonly Pick[]): Proposal {
  const ordered = picks.toSorted((a, b) => a.demand.index - b.demand.index);
  const proposal: Proposal = { instance, host: host.name, allocations: allocationsOf(ordered) };
  if (picks.some(({ provider }) => provider !== host.root)) {
    proposal.suppliers = ordered.map(({ provider }) => provider.name);
  }
  return proposal;
}
