import { canSupply, type Demand, drawLimit, type Provider } from '@berth/fleet';

export function amountOf({ amounts }: Demand, wanted: string): number {
  return amounts.find(([resourceClass]) => resourceClass === wanted)?.[1] ?? 0;
}

/** Whether the provider has the demand's classes at all. */
export function declares({ supplies }: Provider, { amounts }: Demand): boolean {
  return amounts.every(([resourceClass]) => supplies.has(resourceClass));
}

/** Whether the provider could give one unit of the demand, however much of it is left. */
export function serves(provider: Provider, demand: Demand): boolean {
  return (
    canSupply(provider, demand) &&
    demand.amounts.every(([resourceClass, amount]) => amount <= drawLimit(provider, resourceClass))
  );
}
