import { type Definition, priorityOf } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { InstanceEntity, PoolShares } from '../formats/entities.ts';
import type { Needs } from '../model/needs.ts';
import { byNewest, type Consumer } from '../model/occupants.ts';
import { sharesIn } from '../model/pool-shares.ts';

export function definitionOfInstance({ workload }: Consumer, fleet: Fleet): Definition {
  return fleet.workload(workload)?.entity.definition ?? {};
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

/** The pool shares that each victim keeps while it waits: all but those that `fits` needs gone. */
export function sharesOfVictims(
  victims: readonly InstanceEntity[],
  fleet: Fleet,
  fits: () => boolean,
): Map<InstanceEntity, PoolShares | undefined> {
  const holders = victims.filter((victim) => poolSharesOf(victim, fleet));
  if (holders.length === 0) return new Map();
  return TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    const canKeep = (shares: ReadonlyArray<PoolShares | undefined>): boolean => {
      const kept = tentative.nested();
      for (const each of shares) kept.hold(each?.allocations ?? {});
      if (fits()) return true;
      kept.undo();
      return false;
    };
    tentative.remove(victims);
    const keepsAll = canKeep(holders.map((victim) => poolSharesOf(victim, fleet)));
    const keptBy = (victim: InstanceEntity): PoolShares | undefined => {
      const pools = Object.keys(victim.allocations).filter(
        (pool) => fleet.pools.has(pool) && (keepsAll || canKeep([sharesIn(victim, (name) => name === pool)])),
      );
      return sharesIn(victim, (name) => pools.includes(name));
    };
    return new Map(byMostImportant(holders, fleet).map((victim) => [victim, keptBy(victim)]));
  });
}

/** Counts the evictions as the ledger will. */
export function assumeEvictions(
  victims: readonly InstanceEntity[],
  fits: () => boolean,
  tentative: TentativeChanges,
): void {
  if (victims.length === 0) return;
  const kept = sharesOfVictims(victims, tentative.fleet, fits);
  tentative.remove(victims);
  for (const shares of kept.values()) if (shares) tentative.hold(shares.allocations);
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
