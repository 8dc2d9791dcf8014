import { type Definition, type InstanceEntity, type Proposal, priorityOf } from '@berth/contracts';
import type { Fleet } from './fleet.ts';
import { membershipsOf } from './groups.ts';
import type { Needs } from './needs.ts';
import { byNewest, occupantsOf, providersUnder } from './occupants.ts';
import { allFit } from './verify.ts';

export function definitionBehind({ workload }: InstanceEntity, fleet: Fleet): Definition {
  return fleet.workload(workload)?.entity.definition ?? {};
}

export function isPreemptible(instance: InstanceEntity, fleet: Fleet): boolean {
  return definitionBehind(instance, fleet).preemptible !== false;
}

export function mayEvict({ rank, workload }: Needs, victim: InstanceEntity, fleet: Fleet): boolean {
  return (
    fleet.policy.preemption &&
    victim.workload !== workload &&
    isPreemptible(victim, fleet) &&
    priorityOf(definitionBehind(victim, fleet)) < rank.priority
  );
}

/**
 * The victims that these placements can't do without, or undefined if the placements don't fit even with them all
 * gone. The highest priority is spared first, and then the oldest.
 */
export function neededAmong(
  victims: readonly InstanceEntity[],
  proposals: readonly Proposal[],
  needs: Needs,
  fleet: Fleet,
): InstanceEntity[] | undefined {
  const under = new Map<string, Proposal[]>();
  for (const proposal of proposals) {
    for (const name of providersUnder(proposal))
      (under.get(name) ?? under.set(name, []).get(name))?.push(proposal);
  }
  const concernedBy = (victim: InstanceEntity): readonly Proposal[] => {
    const groups = membershipsOf(definitionBehind(victim, fleet)).map(({ group }) => group);
    if (needs.memberships.some(({ group }) => groups.includes(group))) return proposals;
    const names = occupantsOf(victim).flatMap((occupant) => [...providersUnder(occupant)]);
    return [...new Set(names.flatMap((name) => under.get(name) ?? []))];
  };
  return fleet.unnoticed(() =>
    withoutSpare(inSparingOrder(victims, fleet), fleet, (spared) =>
      allFit(spared ? concernedBy(spared) : proposals, needs, fleet),
    ),
  );
}

export function inSparingOrder(instances: readonly InstanceEntity[], fleet: Fleet): InstanceEntity[] {
  const priority = (instance: InstanceEntity): number => priorityOf(definitionBehind(instance, fleet));
  return instances.toSorted((a, b) => priority(b) - priority(a) || byNewest(b, a));
}

/**
 * Lifts them all, puts back in turn each one that `suffices` can do with, and gives the rest; or undefined if
 * lifting them all doesn't suffice. The fleet is left as it was.
 */
export function withoutSpare(
  victims: readonly InstanceEntity[],
  fleet: Fleet,
  suffices: (justSpared?: InstanceEntity) => boolean,
): InstanceEntity[] | undefined {
  const restores = new Map(victims.map((victim) => [victim, fleet.lift(victim)]));
  try {
    if (!suffices()) return undefined;
    for (const victim of victims) {
      restores.get(victim)?.();
      if (suffices(victim)) restores.delete(victim);
      else restores.set(victim, fleet.lift(victim));
    }
    return [...restores.keys()];
  } finally {
    for (const restore of restores.values()) restore();
  }
}
