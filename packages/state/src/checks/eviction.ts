import { type Definition, priorityOf } from '@berth/api';
import { getOrInsert } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import type { Proposal } from '../formats/claims.ts';
import type { InstanceEntity } from '../formats/entities.ts';
import { membershipsOf } from '../model/groups.ts';
import type { Needs } from '../model/needs.ts';
import { byNewest, occupantsOf, providersOf } from '../model/occupants.ts';
import { allFit } from './check-placement.ts';

export function definitionOfInstance({ workload }: InstanceEntity, fleet: Fleet): Definition {
  return fleet.workload(workload)?.entity.definition ?? {};
}

export function isPreemptible(instance: InstanceEntity, fleet: Fleet): boolean {
  return definitionOfInstance(instance, fleet).preemptible !== false;
}

/** An evicted instance is not deleted: it loses its host, and waits for another. */
export function mayEvict({ rank, workload }: Needs, victim: InstanceEntity, fleet: Fleet): boolean {
  return (
    fleet.policy.preemption &&
    victim.workload !== workload &&
    isPreemptible(victim, fleet) &&
    priorityOf(definitionOfInstance(victim, fleet)) < rank.priority
  );
}

/**
 * Reduces the victims to those that the placements need. Returns undefined if the placements don't fit even with all of
 * them gone. Victims are reprieved by highest priority first, and then by age.
 */
export function minimalVictims(
  victims: readonly InstanceEntity[],
  proposals: readonly Proposal[],
  needs: Needs,
  fleet: Fleet,
): InstanceEntity[] | undefined {
  const proposalsByProvider = new Map<string, Proposal[]>();
  for (const proposal of proposals) {
    for (const name of providersOf(proposal)) getOrInsert(proposalsByProvider, name, () => []).push(proposal);
  }
  const proposalsAffectedBy = (victim: InstanceEntity): readonly Proposal[] => {
    const groups = membershipsOf(definitionOfInstance(victim, fleet)).map(({ group }) => group);
    if (needs.memberships.some(({ group }) => groups.includes(group))) return proposals;
    const names = occupantsOf(victim).flatMap((occupant) => [...providersOf(occupant)]);
    return [...new Set(names.flatMap((name) => proposalsByProvider.get(name) ?? []))];
  };
  return fleet.untracked(() =>
    reprieveVictims(byMostImportant(victims, fleet), fleet, (reprieved) =>
      allFit(reprieved ? proposalsAffectedBy(reprieved) : proposals, needs, fleet),
    ),
  );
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
