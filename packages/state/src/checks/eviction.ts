import { type Definition, priorityOf } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { InstanceEntity, PoolShares } from '../formats/entities.ts';
import { subtractAllocations } from '../model/allocations.ts';
import { type GroupMembership, membershipsOf } from '../model/groups.ts';
import type { Needs } from '../model/needs.ts';
import { byNewest, type Consumer } from '../model/occupants.ts';
import { sharesIn } from '../model/pool-shares.ts';

export function definitionOfInstance({ workload }: Consumer, fleet: Fleet): Definition {
  return fleet.definitionOf(workload) ?? {};
}

export function isPreemptible(instance: InstanceEntity, fleet: Fleet): boolean {
  return definitionOfInstance(instance, fleet).preemptible !== false;
}

/** A silent host may still be running its instances, and can't be told to stop or hand over any of them. */
export function isOnSilentHost({ host }: InstanceEntity, fleet: Fleet): boolean {
  return fleet.provider(host)?.condition.down === true;
}

/** An evicted instance is not deleted: it loses its host, and waits for another. */
export function mayEvict({ rank, workload, sourceHost }: Needs, victim: InstanceEntity, fleet: Fleet): boolean {
  return (
    fleet.policy.preemption &&
    victim.workload !== workload &&
    isPreemptible(victim, fleet) &&
    priorityOf(definitionOfInstance(victim, fleet)) < rank.priority &&
    !isOnSilentHost(victim, fleet) &&
    // A move can't wait for the node to be cleaned.
    !(sourceHost !== undefined && fleet.provider((victim.move ?? victim).host)?.report?.needsCleaning)
  );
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
    const staying = new Set([...shares.keys()].filter((victim) => victim.move && canStay(victim)));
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
 * or undefined if `fits` is false even with all of them removed. The fleet is left unchanged.
 */
export function reprieveVictims(
  victims: readonly InstanceEntity[],
  fleet: Fleet,
  fits: (justReprieved?: InstanceEntity) => boolean,
): InstanceEntity[] | undefined {
  const restores = new Map(victims.map((victim) => [victim, fleet.removeTentatively(victim)]));
  try {
    if (!fits()) return undefined;
    for (const victim of victims) {
      restores.get(victim)?.();
      if (fits(victim)) restores.delete(victim);
      else restores.set(victim, fleet.removeTentatively(victim));
    }
    return [...restores.keys()];
  } finally {
    for (const restore of restores.values()) restore();
  }
}
