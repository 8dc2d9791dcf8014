import { formatCount, formatList, type Reason } from '@berth/api';
import {
  Departures,
  type Fleet,
  hardAffinitiesAmong,
  moverOf,
  type Needs,
  type Proposal,
  type Task,
  TentativeChanges,
  unmovableReason,
  workloadNameOf,
} from '@berth/state';

/** The placements of some instances in the free capacity, or why there are none. */
export type PlacementResult = { readonly placements: Proposal[] } | { readonly reason: Reason };

/** Places the tasks one by one, and says why the first that fails does. Undefined if they all fit. */
export function whyTasksFail(
  tasks: readonly Task[],
  fleet: Fleet,
  place: (needs: Needs, count: number) => PlacementResult,
): Reason | undefined {
  return TentativeChanges.whatIf(fleet, (tentative) => {
    const departures = new Departures(tasks, tentative);
    for (const task of tasks) {
      const needs = { ...task.needs, sourceHost: moverOf(task)?.host };
      const result = departures.whileLeaving(task, false, () => place(needs, task.instances.length));
      if ('reason' in result) return result.reason;
      for (const proposal of result.placements) Departures.arrive(task, proposal, tentative);
    }
    return undefined;
  });
}

/** Adds why the tasks' hard affinity groups can't go to another domain as a whole, if they have other members. */
export function withGroupRemark(reason: Reason | undefined, tasks: readonly Task[], fleet: Fleet): Reason | undefined {
  const own = tasks.flatMap(({ consumer }) => consumer ?? []);
  const remarks = hardAffinitiesAmong(own, fleet).flatMap((group) => {
    const placed = [...fleet.groups.instances(group)];
    const members = placed.length + [...fleet.waitsInGroup(group)].filter(({ whole }) => !whole).length;
    if (members < 2) return [];
    const fixed = placed.find((member) => !own.includes(member) && (member.move || unmovableReason(member, fleet)));
    const cause = fixed
      ? `${workloadNameOf(fixed.workload)} #${fixed.instance} can't go along (${unmovableReason(fixed, fleet)?.message ?? 'it is moving'})`
      : `no ${group.level} can take all of them`;
    return `the ${formatCount(members, 'member')} of affinity group ${group.name} go as one, and ${cause}`;
  });
  if (remarks.length === 0) return reason;
  if (!reason) return { code: 'no-capacity', message: formatList(remarks) };
  return { ...reason, message: `${reason.message}; ${formatList(remarks)}` };
}
