import { type Definition, isPreemptibleWork, priorityOf } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { InstanceEntity, PoolShares } from '../formats/entities.ts';
import { subtractAllocations } from '../model/allocations.ts';
import { amountsOfConsumer } from '../model/consumer-amounts.ts';
import { type GroupMembership, membershipsOf } from '../model/groups.ts';
import type { Needs } from '../model/needs.ts';
import { byNewest, type Consumer, occupantsOf, providersOf } from '../model/occupants.ts';
import { sharesIn } from '../model/pool-shares.ts';
import { evictionCeilingOf } from '../model/queue-rank.ts';
import { addAmounts } from '../model/tenant-account.ts';
import { evictedWith, evictionUnitsOf } from './gangs.ts';
import { areAllBorrowed, borrowedWorkTaker, displacesGuaranteedWork, type Loss, mayReclaimFrom } from './quota.ts';

export function definitionOfInstance({ workload }: Consumer, fleet: Fleet): Definition {
  return fleet.definitionOf(workload) ?? {};
}

export function isPreemptible(instance: InstanceEntity, fleet: Fleet): boolean {
  return isPreemptibleWork(definitionOfInstance(instance, fleet));
}

/** A silent host may still be running its instances, and can't be told to stop or hand over any of them. */
export function isOnSilentHost({ host }: InstanceEntity, fleet: Fleet): boolean {
  return fleet.provider(host)?.condition.down === true;
}

/**
 * An evicted instance is not deleted: it loses its host, and waits for another. A request evicts lower priorities or,
 * within its quota, any priority of other tenants. A booking that is due evicts any priority. None evicts what another
 * tenant's quota protects, except a booking from the room that it has lent. What spare room was kept for evicts all
 * that is preemptible.
 */
export function mayEvict(needs: Needs, victim: InstanceEntity, fleet: Fleet): boolean {
  const { rank, workload, sourceHost } = needs;
  const definition = definitionOfInstance(victim, fleet);
  if (!fleet.policy.preemption || victim.workload === workload || !isPreemptibleWork(definition)) return false;
  // Neither a move nor the growth of a running gang can wait for the node to be cleaned.
  const needsCleaning = fleet.provider((victim.move ?? victim).host)?.report?.needsCleaning;
  const mayWait = (): boolean =>
    sourceHost === undefined && !(needs.definition.gang && fleet.workload(workload ?? '')?.instances.size);
  if ((needsCleaning && !mayWait()) || isOnSilentHost(victim, fleet)) return false;
  if (rank.usesSpareRoom) return true;
  if (rank.isBooking) return isOnBookedRoom(victim, needs, fleet) || isBorrowedOrOwn(victim, needs, fleet);
  return (
    (priorityOf(definition) < rank.priority || mayReclaimFrom(rank, definition, fleet)) &&
    isBorrowedOrOwn(victim, needs, fleet) &&
    fleet.sharingRules.victimRules.every(
      (rule) => rule.allows?.({ instance: victim, definition }, needs.definition, fleet) ?? true,
    )
  );
}

/** Whether the victim, or its gang, uses a place that the request has booked, in a host, a pool or a group. */
function isOnBookedRoom(victim: InstanceEntity, { workload = '', memberships, rank }: Needs, fleet: Fleet): boolean {
  const places = fleet.wait(workload, rank.instance)?.reservation?.places;
  if (!places) return false;
  const booked = new Set(places.flatMap((place) => [...providersOf(place)]));
  return (
    groupsOf(victim, fleet).some(({ group }) => memberships.some((own) => own.group === group)) ||
    evictedWith(victim, fleet)
      .flatMap(occupantsOf)
      .some((place) => [...providersOf(place)].some((name) => booked.has(name)))
  );
}

/** False if nothing in the fleet has a priority that the request could evict. */
export function mayHaveVictims({ rank }: Needs, fleet: Fleet): boolean {
  return fleet.policy.preemption && fleet.hasPreemptibleBelow(evictionCeilingOf(rank));
}

export function isBorrowedOrOwn(instance: InstanceEntity, { definition }: Needs, fleet: Fleet): boolean {
  return fleet.tenants.set.size === 0 || borrowedWorkTaker(definition, fleet)(lossOf([instance], fleet));
}

/** Whether the victims together are no more than their tenants borrow. */
export function mayEvictTogether(needs: Needs, victims: readonly InstanceEntity[], fleet: Fleet): boolean {
  if (fleet.tenants.set.size === 0 || needs.rank.usesSpareRoom) return true;
  const losses = evictionUnitsOf(victims, fleet)
    .filter(([first]) => !(needs.rank.isBooking && isOnBookedRoom(first as InstanceEntity, needs, fleet)))
    .map((unit) => lossOf(unit, fleet));
  return areAllBorrowed(losses, needs, fleet) && !displacesGuaranteedWork(losses, needs, fleet);
}

/** For instances of one workload. */
export function lossOf(unit: readonly InstanceEntity[], fleet: Fleet): Loss {
  const definition = definitionOfInstance(unit[0] as InstanceEntity, fleet);
  const amounts = new Map<string, number>();
  for (const instance of unit) addAmounts(amounts, amountsOfConsumer(instance, definition));
  return { definition, amounts };
}

/**
 * Reduces the victims to those that `fits` needs gone. Returns undefined if it is false even without all of them.
 * Victims are reprieved by highest priority first, and then by age.
 */
export function minimalVictims(
  victims: readonly InstanceEntity[],
  fleet: Fleet,
  fits: (justReprieved?: InstanceEntity) => boolean,
): InstanceEntity[] | undefined {
  return fleet.untracked(() => reprieveVictims(byMostImportant(victims, fleet), fleet, fits));
}

export function poolSharesOf(instance: InstanceEntity, fleet: Fleet): PoolShares | undefined {
  return sharesIn(instance, (name) => fleet.pools.has(name));
}

/** What a victim keeps. */
export interface PlannedEviction {
  readonly victim: InstanceEntity;
  /** Only the destination of its move is in the way, so the move is undone and the instance stays where it is. */
  readonly keepsSource: boolean;
  readonly shares: PoolShares | undefined;
}

/**
 * Lets the victims keep all that `fits` doesn't need gone: first their pool shares, then the sources of their moves.
 */
export function planEvictions(
  victims: readonly InstanceEntity[],
  fleet: Fleet,
  fits: () => boolean,
): PlannedEviction[] {
  const mayKeep = victims.filter((victim) => victim.move || poolSharesOf(victim, fleet));
  if (mayKeep.length === 0) return victims.map((victim) => ({ victim, keepsSource: false, shares: undefined }));
  return TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    const canKeep = (count: (kept: TentativeChanges) => void): boolean => {
      const kept = tentative.nested();
      count(kept);
      if (fits()) return true;
      kept.undo();
      return false;
    };
    const canHold = (shares: ReadonlyArray<PoolShares | undefined>): boolean =>
      canKeep((kept) => {
        for (const each of shares) kept.hold(each?.allocations ?? {});
      });
    tentative.remove(victims);
    const keepsAll = canHold(mayKeep.map((victim) => poolSharesOf(victim, fleet)));
    const keptBy = (victim: InstanceEntity): PoolShares | undefined => {
      const pools = Object.keys(victim.allocations).filter(
        (pool) => fleet.pools.has(pool) && (keepsAll || canHold([sharesIn(victim, (name) => name === pool)])),
      );
      return sharesIn(victim, (name) => pools.includes(name));
    };
    const shares = new Map(byMostImportant(mayKeep, fleet).map((victim) => [victim, keptBy(victim)]));
    const canStay = (victim: InstanceEntity): boolean => {
      const allocations = subtractAllocations(victim.allocations, shares.get(victim)?.allocations ?? {});
      return canKeep((kept) => kept.add({ ...victim, allocations }, groupsOf(victim, fleet)));
    };
    const staying = new Set(
      [...shares.keys()].filter(
        (victim) => victim.move && !definitionOfInstance(victim, fleet).gang && canStay(victim),
      ),
    );
    return victims.map((victim) => ({ victim, keepsSource: staying.has(victim), shares: shares.get(victim) }));
  });
}

function groupsOf(instance: InstanceEntity, fleet: Fleet): readonly GroupMembership[] {
  return membershipsOf(definitionOfInstance(instance, fleet));
}

/** Counts the evictions as the ledger will. */
export function assumeEvictions(
  victims: readonly InstanceEntity[],
  fits: () => boolean,
  tentative: TentativeChanges,
): void {
  if (victims.length === 0) return;
  const evictions = planEvictions(victims, tentative.fleet, fits);
  tentative.remove(victims);
  for (const { victim, keepsSource, shares } of evictions) {
    if (keepsSource) tentative.add(victim, groupsOf(victim, tentative.fleet));
    else if (shares) tentative.hold(shares.allocations);
  }
}

export function byMostImportant(instances: readonly InstanceEntity[], fleet: Fleet): InstanceEntity[] {
  const priority = (instance: InstanceEntity): number => priorityOf(definitionOfInstance(instance, fleet));
  return instances.toSorted((a, b) => priority(b) - priority(a) || byNewest(b, a));
}

/**
 * Removes all the victims, then puts each back in turn if `fits` still holds, as kube-scheduler does. Returns the rest,
 * or undefined if `fits` is false even with all of them removed. A gang counts as one victim. The fleet is left unchanged.
 */
export function reprieveVictims(
  victims: readonly InstanceEntity[],
  fleet: Fleet,
  fits: (justReprieved?: InstanceEntity) => boolean,
): InstanceEntity[] | undefined {
  const remove = (unit: readonly InstanceEntity[]): Array<() => void> =>
    unit.map((each) => fleet.removeTentatively(each));
  const restores = new Map(evictionUnitsOf(victims, fleet).map((unit) => [unit, [] as Array<() => void>]));
  try {
    for (const unit of restores.keys()) restores.set(unit, remove(unit));
    if (!fits()) return undefined;
    for (const [unit, own] of restores) {
      for (const restore of own) restore();
      if (fits(unit.length === 1 ? unit[0] : undefined)) restores.delete(unit);
      else restores.set(unit, remove(unit));
    }
    return [...restores.keys()].flat();
  } finally {
    for (const restore of [...restores.values()].flat()) restore();
  }
}
