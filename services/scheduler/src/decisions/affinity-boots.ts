import { initialInstanceNumbers } from '@berth/api';
import { groupBy } from '@berth/base';
import { groupSizesAmong, unlessPluginFails } from '@berth/engine';
import {
  checkNewWorkload,
  type Fleet,
  type GroupMembership,
  isHardAffinity,
  isSoftAffinity,
  membershipsOf,
  needsOfBoot,
  type Task,
} from '@berth/state';
import type { PendingRequest } from '../queue/pending-request.ts';
import { plannableBoot } from './batch-planner.ts';
import type { SchedulingContext } from './decide.ts';

/**
 * The first boot of a hard affinity group decides its domain. If the boot at `first` is one, this plans it together
 * with the group's other boots in `requests`, and moves those of its priority up behind it. If no domain can hold them
 * all, each is decided by itself. Returns false if they would have to evict, which must wait while `mayGainCapacity`.
 */
export function planAffinityBoots(
  requests: PendingRequest[],
  first: number,
  scheduling: SchedulingContext,
  mayGainCapacity: boolean,
): boolean {
  const { fleet, engine } = scheduling;
  if (requests[first]?.plannedVictims) return true;
  const members = unplannedMembersWith(requests, first, isHardAffinity, fleet);
  if (members.length === 0) {
    planFirstOfSoftGroup(unplannedMembersWith(requests, first, isSoftAffinity, fleet), scheduling);
    return true;
  }
  const tasks = members.map((member) => taskOfBoot(member, scheduling));
  const mayEvict = !mayGainCapacity;
  const isValid = tasks.every(({ needs }) => !checkNewWorkload(needs, fleet));
  const found = isValid ? unlessPluginFails(() => engine.arrange(tasks, mayEvict)) : undefined;
  if (!found && !mayEvict) return false;
  for (const [index, member] of members.entries()) {
    member.plannedPlacements = found?.tasks[index]?.placements ?? member.plannedPlacements;
    member.plannedVictims = found?.victims ?? [];
  }
  const rest = new Set(requests.splice(first));
  const movedUp = members.filter(({ priority }) => found && priority === members[0]?.priority);
  for (const member of movedUp) if (rest.delete(member)) requests.push(member);
  for (const other of rest) requests.push(other);
  return true;
}

/**
 * Of a soft group only the first boot needs a plan, in a domain with room for all. The others follow it by their costs.
 */
function planFirstOfSoftGroup(members: readonly PendingRequest[], scheduling: SchedulingContext): void {
  const [first] = members;
  if (!first) return;
  const tasks = members.map((member) => taskOfBoot(member, scheduling));
  const task = groupSizesAmong(tasks)(tasks[0] as Task);
  first.plannedPlacements = unlessPluginFails(() => scheduling.engine.place(task, false))?.tasks[0]?.placements;
}

function taskOfBoot(pending: PendingRequest, { fleet, shard }: SchedulingContext): Task {
  const boot = plannableBoot(pending, fleet) ?? {};
  return { needs: needsOfBoot(boot, fleet, { shard }), instances: initialInstanceNumbers(boot) };
}

/**
 * The boot at `first` and those that share a group of this kind with it, where the group has no domain yet. It returns
 * none if that boot is alone, or if the solver has planned them all.
 */
function unplannedMembersWith(
  requests: readonly PendingRequest[],
  first: number,
  isOfKind: (group: GroupMembership) => boolean,
  fleet: Fleet,
): PendingRequest[] {
  const pending = requests[first] as PendingRequest;
  const openGroupsOf = (other: PendingRequest): GroupMembership[] => {
    const boot = other.parsed.ok && 'groups' in other.parsed.message ? plannableBoot(other, fleet) : undefined;
    return boot ? membershipsOf(boot).filter((group) => isOfKind(group) && fleet.groups.domains(group).size === 0) : [];
  };
  if (openGroupsOf(pending).length === 0) return [];
  const others = requests.slice(first).filter((other) => isDecidedWith(pending, other));
  const members = membersLinkedTo(pending, others, openGroupsOf);
  return members.length < 2 || members.every(({ plannedPlacements }) => plannedPlacements) ? [] : members;
}

/** A dry run competes only with the other boots of its own batch. */
function isDecidedWith(a: PendingRequest, b: PendingRequest): boolean {
  if (!a.isInDryBatch && !b.isInDryBatch) return true;
  return a.source.partition === b.source.partition && a.source.offset === b.source.offset;
}

/** The requests that share a group with `pending`, directly or through one another, in their order. */
function membersLinkedTo(
  pending: PendingRequest,
  requests: readonly PendingRequest[],
  groupsOf: (request: PendingRequest) => readonly GroupMembership[],
): PendingRequest[] {
  const memberships = requests.flatMap((request) => groupsOf(request).map((membership) => ({ request, membership })));
  // A boot whose rule disagrees with the first one's is refused, so it is no member.
  const keyOf = ({ group, ruleText }: GroupMembership): string => group + ruleText;
  const byGroup = groupBy(memberships, ({ membership }) => keyOf(membership));
  const members = new Set([pending]);
  for (const member of members) {
    for (const key of groupsOf(member).map(keyOf)) {
      for (const { request } of byGroup.get(key) ?? []) members.add(request);
      byGroup.delete(key);
    }
  }
  return requests.filter((request) => members.has(request));
}
