import type { Stock } from '@berth/contracts';
import Big from 'big.js';
import type { Demand, Needs } from './needs.ts';
import type { Provider } from './provider.ts';
import { heldAhead } from './reservations.ts';
import { selects } from './selector.ts';

/** One resource class of one provider, with every default and override worked out. */
export interface Supply extends Required<Stock> {
  readonly capacity: number;
  /** False under `limitCapacity: false`: amounts are only recorded. */
  readonly enforced: boolean;
}

export function supplyOf(stock: Stock, allocationRatio: number, enforced: boolean): Supply {
  const { total, reserved = 0, minUnit = 1, maxUnit = total, stepSize = 1 } = stock;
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
export function roomIn(
  provider: Provider,
  resourceClass: string,
  { rank }: Needs,
  asIfEmpty = false,
): number {
  const supply = provider.supplies.get(resourceClass);
  if (!supply) return 0;
  const used = asIfEmpty
    ? 0
    : (provider.used.get(resourceClass) ?? 0) + heldAhead(provider, rank, resourceClass);
  return (supply.enforced ? supply.capacity : Number.MAX_SAFE_INTEGER) - used;
}

/** The most that one instance may draw of a class, over all its parts. */
export function drawLimit(provider: Provider, resourceClass: string): number {
  const supply = provider.supplies.get(resourceClass);
  if (!supply) return 0;
  return supply.enforced ? supply.maxUnit : Number.MAX_SAFE_INTEGER;
}

export function inUnits({ enforced, minUnit, stepSize }: Supply, amount: number): boolean {
  return !enforced || (amount >= minUnit && amount % stepSize === 0);
}

/** Whether the provider is the right kind for one unit of a demand, however much of it is left. */
export function canSupply(provider: Provider, demand: Demand): boolean {
  for (const [resourceClass, amount] of demand.amounts) {
    const supply = provider.supplies.get(resourceClass);
    if (!supply || !inUnits(supply, amount)) return false;
  }
  return provider.closure === undefined && selects(demand.capabilities, provider.capabilities);
}
