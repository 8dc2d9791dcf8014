// The members of a hard affinity group are placed, restarted and moved as one.
import { LIMITS } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import type { InstanceEntity, Place } from '../formats/entities.ts';
import { workloadKey } from '../formats/keys.ts';
import { domainOf, type GroupMembership } from '../model/groups.ts';
import { hardAffinitiesOf } from '../model/needs.ts';
import type { Consumer } from '../model/occupants.ts';
import { definitionOfInstance } from './eviction.ts';
import { gangWaitsWith } from './gangs.ts';
import { type BudgetHold, MoveBudgets } from './move-budgets.ts';
import { mayRelocate, mustLeave } from './relocation.ts';

/**
 * The sets of consumers to try to place together with `first`, smallest first. If its groups have no room in their
 * domains, each further set takes along the other members of one more group, so that this group can change its domain.
 */
export function* withCompanions(first: readonly Consumer[], fleet: Fleet): Generator<Consumer[]> {
  const chosen = new Set(first);
  for (;;) {
    yield [...chosen];
    const [others] = hardAffinitiesAmong(chosen, fleet)
      .map((group) => [...fleet.groups.instances(group)].filter((member) => !chosen.has(member)))
      .filter((members) => members.length > 0 && members.every((member) => mayRelocate(member, fleet)))
      .sort((a, b) => a.length - b.length);
    if (!others || chosen.size + others.length > LIMITS.count) return;
    for (const member of others) chosen.add(member);
  }
}

/**
 * The consumer, and the members of its hard affinity groups that need a place for a like reason: the boots that wait,
 * or else the instances that have lost their hosts or must leave them. A gang's waits all go together too. Instances
 * that are more than their `maxMoving` go one by one, and so stay in their domain.
 */
export function pendingWith(consumer: Consumer, fleet: Fleet): Consumer[] {
  const pending = new Set([consumer]);
  const seen = new Set<string>();
  for (const each of pending) {
    if (!seen.has(workloadKey(each.workload))) for (const wait of gangWaitsWith(each, fleet)) pending.add(wait);
    seen.add(workloadKey(each.workload));
    for (const group of hardAffinitiesAmong([each], fleet)) {
      if (seen.has(group.group)) continue;
      seen.add(group.group);
      const leaving = isWaitingBoot(consumer) ? [] : [...fleet.groups.instances(group)];
      const members = [
        ...[...fleet.waitsInGroup(group)].filter(
          (wait) =>
            isWaitingBoot(wait) === isWaitingBoot(consumer) &&
            !fleet.isPlacedTentatively(wait) &&
            wait.startAt === undefined,
        ),
        ...leaving.filter((member) => mustLeave(member, fleet) && mayRelocate(member, fleet)),
      ];
      for (const member of members) if (pending.size < LIMITS.count) pending.add(member);
    }
  }
  return new MoveBudgets(fleet).areExceededBy([...pending]) ? [consumer] : [...pending];
}

/** Why `maxMoving` doesn't let the instance's hard affinity group change its domain. */
export function holdOnDomainChange(instance: InstanceEntity, fleet: Fleet): BudgetHold | undefined {
  const budgets = new MoveBudgets(fleet);
  for (const movers of withCompanions([instance], fleet))
    if (budgets.areExceededBy(movers)) return budgets.holdOn(movers);
  return undefined;
}

/**
 * Whether the consumer may be placed without the other pending members. A restart may not if it would choose the domain
 * for them, because they could never follow it. A boot is a request of its own, and always may.
 */
export function mayGoAlone(consumer: Consumer, fleet: Fleet): boolean {
  if (consumer.type === 'instance' || isWaitingBoot(consumer)) return true;
  if (gangWaitsWith(consumer, fleet).length > 0) return false;
  const isLast = (group: GroupMembership): boolean =>
    [...fleet.waitsInGroup(group)].every((wait) => wait === consumer || isWaitingBoot(wait));
  return hardAffinitiesAmong([consumer], fleet).every((group) => fleet.groups.domains(group).size > 0 || isLast(group));
}

/** Whether hard affinity groups or a gang link each of the others to the first ones, and no gang is split. */
export function areCompanions(first: readonly Consumer[], others: readonly Consumer[], fleet: Fleet): boolean {
  const linksOf = (each: Consumer): string[] => [
    ...hardAffinitiesAmong([each], fleet).map(({ group }) => group),
    ...(each.type === 'wait' && definitionOfInstance(each, fleet).gang ? [workloadKey(each.workload)] : []),
  ];
  const all = new Set([...first, ...others]);
  const oneOfEach = new Map([...all].map((each) => [each.workload, each])).values();
  if ([...oneOfEach].some((each) => gangWaitsWith(each, fleet).some((wait) => !all.has(wait)))) return false;
  const linked = new Set(first.flatMap(linksOf));
  for (let left = others; left.length > 0; ) {
    const joining = new Set(left.filter((each) => linksOf(each).some((link) => linked.has(link))));
    if (joining.size === 0) return false;
    for (const link of [...joining].flatMap(linksOf)) linked.add(link);
    left = left.filter((each) => !joining.has(each));
  }
  return true;
}

/** Whether a move between the two places takes the instance to another domain of the group. */
export function changesDomain(from: Place, to: Place, { level }: GroupMembership, fleet: Fleet): boolean {
  const [source, destination] = [from, to].map(({ host }) => fleet.hosts.get(host));
  return (source && domainOf(source, level)) !== (destination && domainOf(destination, level));
}

/** The instance and the members that are changing their domain along with it, and whether others already have. */
export function movingWith(
  instance: InstanceEntity,
  fleet: Fleet,
): { together: ReadonlySet<InstanceEntity>; haveSomeArrived: boolean } {
  const together = new Set([instance]);
  const seen = new Set<string>();
  let haveSomeArrived = false;
  for (const each of together) {
    for (const group of hardAffinitiesAmong([each], fleet)) {
      if (seen.has(group.group) || !changesDomain(each, each.move ?? each, group, fleet)) continue;
      seen.add(group.group);
      for (const member of fleet.groups.instances(group)) {
        if (changesDomain(member, member.move ?? member, group, fleet)) together.add(member);
        else haveSomeArrived ||= changesDomain(each, member, group, fleet);
      }
    }
  }
  return { together, haveSomeArrived };
}

export function isWaitingBoot(consumer: Consumer): boolean {
  return consumer.type === 'wait' && consumer.whole === true;
}

/** The distinct hard affinity groups of these consumers. */
export function hardAffinitiesAmong(consumers: Iterable<Consumer>, fleet: Fleet): GroupMembership[] {
  const groups = new Map<string, GroupMembership>();
  for (const consumer of consumers)
    for (const group of hardAffinitiesOf(definitionOfInstance(consumer, fleet))) groups.set(group.group, group);
  return [...groups.values()];
}
