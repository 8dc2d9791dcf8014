import type { Order, Unit } from './profiles.ts';
import type { Room } from './room.ts';

/** A shape that fits a host, and by class the room in the providers that can take a unit of it. */
export interface Reach {
  readonly order: Order;
  readonly amounts: readonly number[];
}

interface Opening {
  readonly providers: number;
  readonly amounts: readonly number[];
}

/**
 * The shapes that fit, found by counting: each demand has enough providers with room, and each class has enough in
 * all. That misses demands which get in each other's way, but a search for every shape would cost far too much.
 */
export function reachesIn(room: Room): Reach[] {
  const { profile } = room;
  const free = room.free();
  const openings: Opening[] = new Array(profile.units.length);
  const reaches: Reach[] = [];
  for (const order of profile.orders) {
    if (!holds(free, order.totals)) continue;
    const amounts = free.map(() => 0);
    const fits = order.lines.every(({ unit, count }) => {
      openings[unit] ??= openingFor(profile.units[unit] as Unit, room);
      widen(amounts, openings[unit].amounts);
      return openings[unit].providers >= count;
    });
    if (fits) reaches.push({ order, amounts });
  }
  return reaches;
}

/** Raises each amount to at least the other's. */
export function widen(amounts: number[], others: readonly number[]): void {
  for (let column = 0; column < amounts.length; column++)
    amounts[column] = Math.max(amounts[column] ?? 0, others[column] ?? 0);
}

function openingFor(unit: Unit, room: Room): Opening {
  const amounts = unit.amounts.map(() => 0);
  let providers = 0;
  for (const place of unit.suppliers) {
    const row = room.rows[place] ?? [];
    if (!holds(row, unit.amounts)) continue;
    providers += 1;
    for (let column = 0; column < amounts.length; column++)
      if (unit.amounts[column]) amounts[column] = (amounts[column] ?? 0) + (row[column] ?? 0);
  }
  return { providers, amounts };
}

function holds(free: readonly number[], wanted: readonly number[]): boolean {
  for (let column = 0; column < wanted.length; column++)
    if ((wanted[column] ?? 0) > (free[column] ?? 0)) return false;
  return true;
}
