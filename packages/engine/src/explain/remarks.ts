import type { Reason } from '@berth/api';
import { type Fleet, isHeldAgainst, type Needs, timeText } from '@berth/state';

/** Adds to a lack of capacity what is held for others on the closest hosts, and why no eviction would help. */
export function withRemarks(reason: Reason, needs: Needs, fleet: Fleet): Reason {
  if (reason.code !== 'no-capacity') return reason;
  const remarks = [remarkOnHeldRoom(reason, needs, fleet), remarkOnPreemption(needs, fleet)];
  return { ...reason, message: [reason.message, ...remarks].filter(Boolean).join('; ') };
}

function remarkOnHeldRoom({ nearest = [] }: Reason, needs: Needs, fleet: Fleet): string | undefined {
  for (const { host } of fleet.reservations.isEmpty ? [] : nearest) {
    const neededAt = (fleet.hosts.get(host)?.providers ?? []).flatMap((provider) =>
      [...provider.reservations.values()].flatMap((hold) =>
        isHeldAgainst(hold, needs, provider) ? (hold.neededAt ?? []) : [],
      ),
    );
    if (neededAt.length > 0)
      return `the room that is held on ${host} is lent to work that ends by ${timeText(Math.min(...neededAt))}`;
  }
  return undefined;
}

/** A tenant learns nothing from it of the priorities that others run at. */
function remarkOnPreemption({ rank, definition }: Needs, fleet: Fleet): string | undefined {
  if (definition.tenant === undefined && !fleet.hasPreemptibleBelow(rank.priority)) return undefined;
  if (!fleet.policy.preemption) return 'the policy has preemption off';
  const what = rank.guarantor === undefined ? 'lower priorities' : 'what other tenants borrow, or lower priorities,';
  const protectedWork = fleet.tenants.promised.size > 0 ? ", sparing other tenants' quotas" : '';
  return `evicting ${what} would not make it fit${protectedWork}`;
}
