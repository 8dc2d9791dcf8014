// A booking is a wait with a reservation for a later time. It must fit once the work that leaves by then is gone.

import { groups } from '../constraints/groups.ts';
import { instanceLimit } from '../constraints/host-limits.ts';
import type { Fleet } from '../fleet/fleet.ts';
import { leavesBy } from '../fleet/reserved-amounts.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { InstanceEntity, Place, WaitEntity } from '../formats/entities.ts';
import type { Needs } from '../model/needs.ts';
import { providersOf } from '../model/occupants.ts';
import { tasksFit } from './arrangement.ts';
import { couldSupply } from './check-placement.ts';
import { isBorrowedOrOwn, lossOf } from './eviction.ts';
import { hasQuotaFor } from './quota.ts';
import type { PlacedTask } from './tasks.ts';

/**
 * Whether a new booking may count on the instance's room. The work of another tenant with a quota may be within it by
 * then. So only a booking that is within a quota itself counts on that room, and only while the other tenant borrows.
 */
export function makesWayForBooking(instance: InstanceEntity, needs: Needs, fleet: Fleet): boolean {
  const { startAt = 0, definition, totals } = needs;
  if (leavesBy(instance, startAt, false, fleet)) return true;
  if (!leavesBy(instance, startAt, true, fleet)) return false;
  const loss = lossOf([instance], fleet);
  if (!hasQuotaFor(loss, definition, fleet)) return true;
  return (
    hasQuotaFor({ definition, amounts: totals }, loss.definition, fleet) && isBorrowedOrOwn(instance, needs, fleet)
  );
}

/** The rules besides amounts that depend on what else is placed, and for longer than a moment. */
export function hasPlaceOn(name: string, needs: Needs, fleet: Fleet): boolean {
  const host = fleet.hosts.get(name);
  return host !== undefined && instanceLimit.admits(host, needs, fleet) && groups.admits(host, needs, fleet);
}

export function bookingFits({ needs, instances, placements }: PlacedTask, fleet: Fleet): boolean {
  const leaves = (instance: InstanceEntity): boolean => makesWayForBooking(instance, needs, fleet);
  return withoutLeavers(placements, needs, leaves, fleet, () => tasksFit([{ needs, instances, placements }], fleet));
}

/** Whether the places that were booked still have room. */
export function isBookingIntact(places: readonly Place[], needs: Needs, fleet: Fleet): boolean {
  const leaves = (instance: InstanceEntity): boolean => leavesBy(instance, needs.startAt as number, true, fleet);
  return withoutLeavers(places, needs, leaves, fleet, (tentative) =>
    places.every((place) => {
      const fits = couldSupply(place, needs, fleet, false) && hasPlaceOn(place.host, needs, fleet);
      if (fits) tentative.add(place, needs.memberships);
      return fits;
    }),
  );
}

function withoutLeavers(
  places: readonly Place[],
  { memberships }: Needs,
  leaves: (instance: InstanceEntity) => boolean,
  fleet: Fleet,
  fits: (tentative: TentativeChanges) => boolean,
): boolean {
  const providers = new Set(places.flatMap((place) => [...providersOf(place)]));
  const present = [
    ...[...providers].flatMap((name) => [...(fleet.provider(name)?.instances ?? [])]),
    ...memberships.flatMap((group) => [...fleet.groups.instances(group)]),
  ];
  return TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    tentative.remove(present.filter(leaves));
    return fits(tentative);
  });
}

/** The wait that stores a new booking. */
export function bookingOf({ needs, instances, placements }: PlacedTask, workload: string, time: number): WaitEntity {
  const { startAt = time } = needs;
  const places = placements.map(({ host, allocations }) => ({ host, allocations }));
  return {
    type: 'wait',
    workload,
    instances,
    whole: true,
    since: time,
    startAt,
    reason: { code: 'no-capacity', message: `it is booked from ${new Date(startAt).toISOString()}` },
    reservation: { places, madeAt: time, blockers: 0 },
  };
}
