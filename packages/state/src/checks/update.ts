import { type Definition, definitionOf, isPreemptibleWork, priorityOf, type Reason, type RequestOf } from '@berth/api';
import type { Fleet, Workload } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import { pendingBookingOf } from '../fleet/workload.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import { allocationEntries } from '../model/allocations.ts';
import { amountsOfWorkload, instanceTotalsOf } from '../model/consumer-amounts.ts';
import type { Needs, Shard } from '../model/needs.ts';
import { occupantsOf } from '../model/occupants.ts';
import type { Provider } from '../model/provider.ts';
import { isHeldAgainst } from '../model/reservations.ts';
import { freeCapacity } from '../model/supply.ts';
import { addAmounts, amountsFor } from '../model/tenant-account.ts';
import { checkAddition } from './admission.ts';
import { hasPlaceOn, isBookingIntact } from './booking.ts';
import { endOf, needsIn } from './request-needs.ts';
import { taskOf } from './tasks.ts';

export interface UpdatePlan {
  readonly definition: Definition;
  /** Instance numbers. */
  readonly toAdd: readonly number[];
  /** How many instances must go. placement-state chooses them. */
  readonly surplus: number;
  /** Undefined if it has no duration, or has yet to be placed. */
  readonly endsAt: number | undefined;
  /** Whether the new instances wait with the others, as those of a waiting boot or gang do. */
  readonly joinsWait: boolean;
}

/** The numbers of all of a workload's instances, placed or waiting, in order. */
export function instanceNumbersOf({ instances, waits }: Workload): number[] {
  const waiting = [...waits.values()].flatMap((wait) => wait.instances);
  return [...instances.keys(), ...waiting].sort((a, b) => a - b);
}

/** Whether the workload's boot is still waiting, with no instance placed. */
export function isBootWaiting({ waits }: Workload): boolean {
  return [...waits.values()].some(({ whole }) => whole);
}

export function planUpdate(update: RequestOf<'update'>, workload: Workload, fleet: Fleet): UpdatePlan {
  const current = workload.entity.definition;
  const { priority = current.priority, preemptible = current.preemptible, movable = current.movable } = update;
  const numbers = instanceNumbersOf(workload);
  const count = update.count ?? numbers.length;
  const taken = new Set(numbers);
  const toAdd: number[] = [];
  for (let number = 0; numbers.length + toAdd.length < count; number++) {
    if (!taken.has(number)) toAdd.push(number);
  }
  const { durationSeconds = current.durationSeconds } = update;
  const maxMoving = update.maxMoving === null ? undefined : (update.maxMoving ?? current.maxMoving);
  const definition = definitionOf({ ...current, count, priority, preemptible, movable, durationSeconds, maxMoving });
  const startedAt = startOf(workload, fleet);
  return {
    definition,
    toAdd,
    surplus: Math.max(0, numbers.length - count),
    endsAt: startedAt === undefined ? undefined : endOf(definition, startedAt),
    joinsWait: isBootWaiting(workload) || (current.gang === true && workload.waits.size > 0),
  };
}

/** A duration that is given to a running workload counts from now. */
function startOf(workload: Workload, fleet: Fleet): number | undefined {
  const { definition, endsAt } = workload.entity;
  if (endsAt !== undefined) return endsAt - Math.ceil((definition.durationSeconds ?? 0) * 1000);
  return workload.instances.size === 0 ? undefined : fleet.time;
}

export function needsOfGrowth(plan: UpdatePlan, { entity }: Workload, fleet: Fleet, shard?: Shard): Needs {
  return needsIn(fleet, plan.definition, plan.toAdd.length, { workload: entity.workload, endsAt: plan.endsAt, shard });
}

export function checkNotBooked(workload: Workload): Reason | undefined {
  if (!pendingBookingOf(workload)) return undefined;
  return { code: 'conflict', message: "a booking can't grow or change its size before it starts; book it anew" };
}

/** The reason to refuse an update before any search: it passes a limit, or keeps room that is promised to others. */
export function checkUpdate(plan: UpdatePlan, workload: Workload, fleet: Fleet): Reason | undefined {
  const { definition, toAdd, endsAt } = plan;
  const before = workload.entity;
  if (endsAt !== undefined && endsAt !== before.endsAt && endsAt <= fleet.time) {
    const message = `durationSeconds counts from its start, so it would have ended at ${new Date(endsAt).toISOString()}`;
    return { code: 'conflict', message };
  }
  const booked = toAdd.length > 0 ? checkNotBooked(workload) : undefined;
  if (booked || (isBootWaiting(workload) && definition.startAt === undefined)) return booked;
  const becomesFixed = isPreemptibleWork(before.definition) && !isPreemptibleWork(definition);
  const extendsFrom = (endsAt ?? 0) > (before.endsAt ?? Number.POSITIVE_INFINITY) ? before.endsAt : undefined;
  const keepsRoom = becomesFixed || extendsFrom !== undefined || priorityOf(definition) > priorityOf(before.definition);
  if (toAdd.length === 0 && !keepsRoom) return undefined;
  const totals = instanceTotalsOf(definition);
  const added = amountsFor(totals, toAdd.length);
  const all = addAmounts(addAmounts(amountsFor(totals, -plan.surplus), added), amountsOfWorkload(workload));
  return (
    checkAddition({ definition, added, addedFixed: becomesFixed ? all : undefined, endsAt }, fleet) ??
    (extendsFrom === undefined
      ? undefined
      : checkAddition({ definition, added: all, startAt: extendsFrom, endsAt }, fleet)) ??
    (keepsRoom ? checkKeepsNoPromisedRoom(plan, workload, fleet) : undefined)
  );
}

/** Room that was lent because the work would end in time, or could be evicted, must still come back. */
export function checkKeepsNoPromisedRoom(plan: UpdatePlan, workload: Workload, fleet: Fleet): Reason | undefined {
  const booking = pendingBookingOf(workload);
  const fits = booking
    ? isBookingIntact(
        booking.reservation?.places ?? [],
        { ...taskOf(booking, fleet).needs, endsAt: plan.endsAt },
        fleet,
      )
    : fleet.reservations.isEmpty || instancesKeepNoPromisedRoom(plan, workload, fleet);
  if (fits) return undefined;
  return { code: 'no-capacity', message: 'its room is promised to a booking or a waiting request before it would end' };
}

function instancesKeepNoPromisedRoom(plan: UpdatePlan, { entity, instances }: Workload, fleet: Fleet): boolean {
  const { workload } = entity;
  const before = needsIn(fleet, entity.definition, 0, { workload });
  const after = needsIn(fleet, plan.definition, 0, { workload, endsAt: plan.endsAt });
  const isLentTo = (instance: InstanceEntity, provider: Provider): boolean =>
    [...provider.reservations].some(
      ([holder, hold]) =>
        isHeldAgainst(hold, after, provider) &&
        !isHeldAgainst(hold, before, provider) &&
        (hold.bookedUntil !== undefined || (holder.type === 'wait' && holder.since < instance.claimedAt)),
    );
  const all = [...instances.values()];
  return TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    tentative.remove(all);
    return all.every((instance) =>
      occupantsOf(instance).every((occupant) => {
        const hasRoom = allocationEntries(occupant.allocations).every(([name, resourceClass, amount]) => {
          const provider = fleet.provider(name) as Provider;
          return !isLentTo(instance, provider) || amount <= freeCapacity(provider, resourceClass, after);
        });
        const hasPlace = hasPlaceOn(occupant.host, after, fleet) || !hasPlaceOn(occupant.host, before, fleet);
        tentative.add(occupant, after.memberships);
        return hasRoom && hasPlace;
      }),
    );
  });
}
