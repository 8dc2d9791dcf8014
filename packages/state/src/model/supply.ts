import type { InventoryRecord } from '@berth/api';
import Big from 'big.js';
import type { Demand, Needs } from './needs.ts';
import type { Provider } from './provider.ts';
import { reservedAgainst } from './reservations.ts';
import { matchesSelector } from './selector.ts';

/** A provider's inventory of one resource class, with all defaults and overrides applied. */
export interface Supply extends Required<InventoryRecord> {
  readonly capacity: number;
  /** False under `limitCapacity: false`, where amounts are recorded but not limited. */
  readonly enforced: boolean;
}

export function supplyOf(inventory: InventoryRecord, allocationRatio: number, enforced: boolean): Supply {
  const { total, reserved = 0, minUnit = 1, maxUnit = total, stepSize = 1 } = inventory;
  const capacity = capacityOf(total - reserved, allocationRatio);
  return { total, reserved, allocationRatio, minUnit, maxUnit, stepSize, capacity, enforced };
}

/** Uses decimal arithmetic, because in binary floating point 100 × 1.15 is just below 115. */
function capacityOf(usable: number, ratio: number): number {
  const exact = Number.isInteger(ratio) ? usable * ratio : new Big(usable).times(ratio).round(0, Big.roundDown);
  return Math.min(Number(exact), Number.MAX_SAFE_INTEGER);
}

/**
 * Capacity, minus usage, minus what is reserved against this request. It is negative when the provider is
 * over capacity. Even unenforced capacity is bounded, so that usage stays a safe integer.
 */
export function freeCapacity(provider: Provider, resourceClass: string, needs: Needs, asIfEmpty = false): number {
  const supply = provider.supplies.get(resourceClass);
  if (!supply) return 0;
  const used = asIfEmpty
    ? 0
    : (needs.usageOf?.(provider, resourceClass) ??
      (provider.counted.get(resourceClass) ?? 0) + reservedAgainst(provider, needs, resourceClass));
  return (supply.enforced ? supply.capacity : Number.MAX_SAFE_INTEGER) - used;
}

/** The most that one instance may allocate of a class on this provider, over all its parts. */
export function maxAllocation(provider: Provider, resourceClass: string): number {
  const supply = provider.supplies.get(resourceClass);
  if (!supply) return 0;
  return supply.enforced ? supply.maxUnit : Number.MAX_SAFE_INTEGER;
}

export function isValidAmount({ enforced, minUnit, stepSize }: Supply, amount: number): boolean {
  return !enforced || (amount >= minUnit && amount % stepSize === 0);
}

/** Whether the provider could supply one unit of the demand, ignoring its current usage. */
export function canSupply(provider: Provider, demand: Demand): boolean {
  for (const [resourceClass, amount] of demand.amounts) {
    const supply = provider.supplies.get(resourceClass);
    if (!supply || !isValidAmount(supply, amount)) return false;
  }
  if (demand.avoids?.includes(provider.name)) return false;
  return provider.unavailableReason === undefined && (!demand.capabilities || hasCapabilitiesFor(provider, demand));
}

/** Its closure would otherwise be allocated at every call of `canSupply`. */
function hasCapabilitiesFor(provider: Provider, { capabilities }: Demand): boolean {
  return matchesSelector(capabilities, (name) => provider.hasCapability(name));
}
