import type { Allocations } from '@berth/api';

export type AllocationEntry = readonly [provider: string, resourceClass: string, amount: number];

export function allocationEntries(allocations: Allocations): AllocationEntry[] {
  const entries: AllocationEntry[] = [];
  for (const [provider, amounts] of Object.entries(allocations))
    for (const resourceClass in amounts) entries.push([provider, resourceClass, amounts[resourceClass] as number]);
  return entries;
}

/** Sums the entries by provider and class, and drops those that are not positive. */
export function allocationsFrom(entries: Iterable<AllocationEntry>): Allocations {
  // Without a prototype V8 keeps it as a dictionary, and makes no hidden class for each provider's name.
  const allocations: Record<string, Record<string, number>> = Object.create(null);
  for (const [provider, resourceClass, amount] of entries) {
    if (amount <= 0) continue;
    const amounts = allocations[provider] ?? {};
    amounts[resourceClass] = (amounts[resourceClass] ?? 0) + amount;
    allocations[provider] = amounts;
  }
  return Object.setPrototypeOf(allocations, Object.prototype);
}

export function allocatedAmount(allocations: Allocations, provider: string, resourceClass: string): number {
  return allocations[provider]?.[resourceClass] ?? 0;
}

/** The amounts by which the first allocations exceed the second. */
export function subtractAllocations(allocations: Allocations, other: Allocations): Allocations {
  return allocationsFrom(
    allocationEntries(allocations).map(([provider, resourceClass, amount]) => [
      provider,
      resourceClass,
      amount - allocatedAmount(other, provider, resourceClass),
    ]),
  );
}

export function totalsByClass(entries: Iterable<AllocationEntry>): Record<string, number> {
  const totals: Record<string, number> = {};
  for (const [, resourceClass, amount] of entries) totals[resourceClass] = (totals[resourceClass] ?? 0) + amount;
  return totals;
}
