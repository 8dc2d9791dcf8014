import { canSupply, type Demand, maxAllocation, type Provider } from '@berth/state';

export function amountOf({ amounts }: Demand, wanted: string): number {
  for (const amount of amounts) if (amount[0] === wanted) return amount[1];
  return 0;
}

/** Whether the provider has inventory of every resource class in the demand. */
export function hasClassesOf({ supplies }: Provider, { amounts }: Demand): boolean {
  return amounts.every(([resourceClass]) => supplies.has(resourceClass));
}

/** Whether the provider could supply one unit of the demand, ignoring current usage. */
export function canServeUnit(provider: Provider, demand: Demand): boolean {
  return (
    canSupply(provider, demand) &&
    demand.amounts.every(([resourceClass, amount]) => amount <= maxAllocation(provider, resourceClass))
  );
}
