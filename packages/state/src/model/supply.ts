import type { InventoryRecord } from '@berth/api';
import Big from 'big.js';
import type { Demand, Needs } from './needs.ts';
import type { Provider } from './provider.ts';
import { reservedAhead } from './reservations.ts';
import { matchesSelector } from './selector.ts';

/** One resource class of one provider, with every default and override worked out. */
export interface Supply extends Required<InventoryRecord> {
  readonly capacity: number;
  /** False under `limitCapacity: false`: amounts are only recorded. */
  readonly enforced: boolean;
}

export function supplyOf(inventory: InventoryRecord, allocationRatio: number, enforced: boolean): Supply {
  const { total, reserved = 0, minUnit = 1, maxUnit = total, stepSize = 1 } = inventory;
  const capacity = capacityOf(total - reserved, allocationRatio);
  return { total, reserved, allocationRatio, minUnit, maxUnit, stepSize, capacity, enforced };
}

/** In decimal arithmetic: in binary, 100 × 1.15 is just below 115. */
function capacityOf(usable: number, ratio: number): number {
  const exact = Number.isInteger(ratio)
    ? usable * ratio
    : new Big(usable).times(ratio).round(0, Big.roundDown);
  return Math.min(Number(exact), Number.MAX_SAFE_INTEGER);
}

/**
 * How much more of a class can be allocated to a request, after what is held for those ahead of it: below 0 when
 * over capacity. Usage always stays an exact number.
 */
export function freeCapacity(
  provider: Provider,
  resourceClass: string,
  { rank }: Needs,
  asIfEmpty = false,
): number {
  const supply = provider.supplies.get(resourceClass);
  if (!supply) return 0;
  const used = asIfEmpty
    ? 0
    : (provider.used.get(resourceClass) ?? 0) + reservedAhead(provider, rank, resourceClass);
  return (supply.enforced ? supply.capacity : Number.MAX_SAFE_INTEGER) - used;
}

/** The most that one instance may draw of a class, over all its parts. */
export function maxAllocation(provider: Provider, resourceClass: string): number {
  const supply = provider.supplies.get(resourceClass);
  if (!supply) return 0;
  return supply.enforced ? supply.maxUnit : Number.MAX_SAFE_INTEGER;
}

export function isValidAmount({ enforced, minUnit, stepSize }: Supply, amount: number): boolean {
  return !enforced || (amount >= minUnit && amount % stepSize === 0);
}

/** Whether the provider is the right kind for one unit of a demand, however much of it is left. */
export function canSupply(provider: Provider, demand: Demand): boolean {
  for (const [resourceClass, amount] of demand.amounts) {
    const supply = provider.supplies.get(resourceClass);
    if (!supply || !isValidAmount(supply, amount)) return false;
  }
  return (
    provider.unavailableReason === undefined && matchesSelector(demand.capabilities, provider.capabilities)
  );
}
