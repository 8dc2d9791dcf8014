import type { Reason } from '@berth/api';
import { type Fleet, makesWayForBooking, type Needs, TentativeChanges, timeText } from '@berth/state';

/** Up to this many instances, the shortfall is exact. Beyond it, removing those that will have left takes too long. */
const MAX_INSTANCES = 20_000;

/** Runs `explain` without the instances that would make way for the booking. */
export function explainBooking(needs: Needs, fleet: Fleet, explain: () => Reason): Reason {
  const isExact = fleet.instanceCount <= MAX_INSTANCES;
  const reason = TentativeChanges.whatIf(fleet, (tentative) => {
    const present = isExact ? [...fleet.hosts.values()].flatMap(({ root }) => [...root.instances]) : [];
    tentative.remove(present.filter((instance) => makesWayForBooking(instance, needs, fleet)));
    return explain();
  });
  if (reason.code === 'no-match') return reason;
  const period = `from ${timeText(needs.startAt)} to ${timeText(needs.endsAt)}`;
  const remark = isExact ? 'that counts' : 'there is no room even counting';
  return {
    ...reason,
    message: `${period}: ${reason.message}; ${remark} only other bookings, and work that neither ends by then nor can be evicted`,
  };
}
