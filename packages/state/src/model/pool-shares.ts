// An instance's allocations in pools hold its data. It keeps them when it restarts or moves, so the search is only for
// the rest of its demands, on a host that reaches those pools.
import type { Allocations } from '@berth/api';
import type { PoolShares } from '../formats/entities.ts';
import { allocationEntries, allocationsFrom, subtractAllocations, totalsByClass } from './allocations.ts';
import type { Demand } from './needs.ts';

/** Bounds the search for the parts that add up to one share. */
const MAX_STEPS = 1000;

/** The allocations on the providers that pass the test, or undefined if there are none. */
export function sharesIn(place: PoolShares | undefined, isKept: (name: string) => boolean): PoolShares | undefined {
  const filtered = (allocations: Allocations = {}): Allocations | undefined => {
    const entries = Object.entries(allocations).filter(([name]) => isKept(name));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const allocations = filtered(place?.allocations);
  return allocations && { allocations, forParts: filtered(place?.forParts) };
}

/** The allocations that belong to parts. `isInResources` tells whether a class is in the workload's `resources`. */
export function partSharesOf(
  { allocations, forParts }: PoolShares,
  isInResources: (resourceClass: string) => boolean,
): Allocations {
  return forParts ?? allocationsFrom(allocationEntries(allocations).filter(([, name]) => !isInResources(name)));
}

/** The demands that the shares leave unmet, numbered anew. */
export function demandsBesides(shares: PoolShares, demands: readonly Demand[], isolate = false): Demand[] {
  const plainClasses = new Set(demands.flatMap(({ part, amounts }) => (part ? [] : amounts.map(([name]) => name))));
  const forParts = partSharesOf(shares, (name) => plainClasses.has(name));
  const plain = totalsByClass(allocationEntries(subtractAllocations(shares.allocations, forParts)));
  const suppliers = new Map(demands.map((demand) => [demand, [] as string[]]));
  for (const [pool, amounts] of Object.entries(forParts)) {
    const open = demands.filter(
      (demand) => demand.part && demand.amounts.length > 0 && (suppliers.get(demand)?.length ?? 0) < demand.count,
    );
    for (const demand of partsThatFill(amounts, open)) suppliers.get(demand)?.push(pool);
  }
  return demands
    .map((demand): Demand => {
      if (!demand.part) return { ...demand, count: demand.amounts.some(([name]) => name in plain) ? 0 : 1 };
      const own = suppliers.get(demand) ?? [];
      return { ...demand, count: demand.count - own.length, avoids: isolate ? Object.keys(forParts) : own };
    })
    .filter(({ count }) => count > 0)
    .map((demand, index) => ({ ...demand, index }));
}

/** The ledger stores only sums. This finds parts that add up to them, or else as many as they cover. */
function partsThatFill(share: Readonly<Record<string, number>>, parts: readonly Demand[]): readonly Demand[] {
  let first: readonly Demand[] | undefined;
  let steps = 0;
  const extend = (left: typeof share, position: number, chosen: readonly Demand[]): typeof first => {
    if (Object.values(left).every((amount) => amount === 0)) return chosen;
    const part = parts[position];
    if (!part) first ??= chosen;
    if (!part || ++steps > MAX_STEPS) return undefined;
    const rest = { ...left };
    for (const [name, amount] of part.amounts) rest[name] = (rest[name] ?? 0) - amount;
    const fits = Object.values(rest).every((amount) => amount >= 0);
    return (fits ? extend(rest, position + 1, [...chosen, part]) : undefined) ?? extend(left, position + 1, chosen);
  };
  return extend(share, 0, []) ?? first ?? [];
}
