import { isDeepStrictEqual } from 'node:util';
import type { Fleet } from '../fleet/fleet.ts';
import type { Reservation } from '../formats/entities.ts';
import { allocationEntries, totalsByClass } from '../model/allocations.ts';
import type { Consumer } from '../model/occupants.ts';
import { checkAdmissionOfTask } from './admission.ts';
import { isBookingIntact } from './booking.ts';
import { couldSupply, hasRoomFor } from './check-placement.ts';
import { mayRelocate, mustLeave } from './relocation.ts';
import { taskOf } from './tasks.ts';

/**
 * Whether the reservation is of use to the consumer. A wait's places must have its size, and fit once their hosts are
 * empty or, for a booking, at its start. The place of a planned move must be free, unless the plan was to evict for it.
 */
export function isUsableReservation(
  { places, blockers, guarantor }: Pick<Reservation, 'places' | 'blockers' | 'guarantor'>,
  consumer: Consumer,
  fleet: Fleet,
): boolean {
  const task = taskOf(consumer, fleet);
  const { needs, instances } = task;
  if (consumer.type === 'instance') {
    const isWanted = mustLeave(consumer, fleet) && mayRelocate(consumer, fleet);
    return (
      isWanted && places.every((place, at) => (at === 0 ? couldSupply : hasRoomFor)(place, needs, fleet, blockers > 0))
    );
  }
  if (places.length !== instances.length || checkAdmissionOfTask(task, fleet)) return false;
  if (guarantor !== undefined && needs.rank.guarantor === undefined) return false;
  if (needs.startAt !== undefined && !isBookingIntact(places, needs, fleet)) return false;
  const size = Object.fromEntries(needs.totals);
  return places.every(
    (place) =>
      isDeepStrictEqual(totalsByClass(allocationEntries(place.allocations)), size) &&
      couldSupply(place, needs, fleet, true),
  );
}

/** Whether it has room and waits only for its turn to move. A stuck instance's reservation is for room to come. */
export function hasPlannedMove({ type, reservation, obstacle }: Consumer): boolean {
  return type === 'instance' && reservation !== undefined && !obstacle;
}

/** The reserved node is already empty and only needs cleaning, so the wait must not evict anything else. */
export function awaitsCleaning({ reservation }: Consumer, fleet: Fleet): boolean {
  if (reservation?.blockers !== 0) return false;
  return reservation.places.some(({ host }) => fleet.provider(host)?.condition.cleaning !== undefined);
}
