import { getOrInsert } from '@berth/base';
import type { Reservation } from '../formats/entities.ts';
import { allocationEntries } from '../model/allocations.ts';
import type { QueueRank, ReservedAmounts } from '../model/reservations.ts';
import { addToCount } from './invariants.ts';

/** What a reservation takes on each provider, by the provider's name. */
export function reservedAmountsOf({ places }: Reservation, rank: QueueRank): Map<string, ReservedAmounts> {
  const byProvider = new Map<string, ReservedAmounts>();
  const reservedOn = (name: string): ReservedAmounts =>
    getOrInsert(byProvider, name, () => ({ rank, amounts: new Map(), instances: 0 }));
  for (const { host, allocations } of places) {
    reservedOn(host).instances += 1;
    for (const [name, resourceClass, amount] of allocationEntries(allocations))
      addToCount(reservedOn(name).amounts, resourceClass, amount);
  }
  return byProvider;
}
