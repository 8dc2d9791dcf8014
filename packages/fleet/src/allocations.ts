import type { Allocations } from '@berth/contracts';

export type Draw = readonly [provider: string, resourceClass: string, amount: number];

export function drawsOf(allocations: Allocations): Draw[] {
  const draws: Draw[] = [];
  for (const [provider, amounts] of Object.entries(allocations))
    for (const resourceClass in amounts)
      draws.push([provider, resourceClass, amounts[resourceClass] as number]);
  return draws;
}

/** Adds the draws up. Those of nothing are dropped. */
export function allocationsFrom(draws: Iterable<Draw>): Allocations {
  const allocations = new Map<string, Record<string, number>>();
  for (const [provider, resourceClass, amount] of draws) {
    if (amount <= 0) continue;
    const drawn = allocations.get(provider) ?? {};
    drawn[resourceClass] = (drawn[resourceClass] ?? 0) + amount;
    allocations.set(provider, drawn);
  }
  return Object.fromEntries(allocations);
}

export function drawnFrom(allocations: Allocations, provider: string, resourceClass: string): number {
  return allocations[provider]?.[resourceClass] ?? 0;
}

/** What the first holds beyond the second. */
export function beyond(allocations: Allocations, other: Allocations): Allocations {
  return allocationsFrom(
    drawsOf(allocations).map(([provider, resourceClass, amount]) => [
      provider,
      resourceClass,
      amount - drawnFrom(other, provider, resourceClass),
    ]),
  );
}

/** By resource class, over all providers. */
export function totalsOf(draws: Iterable<Draw>): Record<string, number> {
  const totals: Record<string, number> = {};
  for (const [, resourceClass, amount] of draws)
    totals[resourceClass] = (totals[resourceClass] ?? 0) + amount;
  return totals;
}
