import { definitionOf, initialInstanceNumbers } from '@berth/api';
import { groupBy } from '@berth/base';
import { unlessPluginFails } from '@berth/engine';
import { checkNewWorkload, type GroupMembership, hardAffinitiesOf, needsOf, type Task } from '@berth/state';
import type { PendingRequest } from '../queue/pending-request.ts';
import { plannableBoot } from './batch-planner.ts';
import type { SchedulingContext } from './decide.ts';

/**
 * The first boot of a hard affinity group decides its domain. If the boot at `first` is one, this plans it together
 * with the group's other boots in `requests`, and moves them up behind it. If no domain can hold them all, each is
 * decided by itself. Returns false if they would have to evict, which must wait while `mayGainCapacity`.
 */
export function planAffinityBoots(
  requests: PendingRequest[],
  first: number,
  { fleet, engine, shard }: SchedulingContext,
  mayGainCapacity: () => boolean,
): boolean {
  const pending = requests[first] as PendingRequest;
  const openGroupsOf = (other: PendingRequest): GroupMembership[] => {
    const boot = other.parsed.ok && 'groups' in other.parsed.message ? plannableBoot(other, fleet) : undefined;
    return boot ? hardAffinitiesOf(boot).filter((group) => fleet.groups.domains(group).size === 0) : [];
  };
  if (pending.plannedVictims || openGroupsOf(pending).length === 0) return true;
  const members = membersLinkedTo(
    pending,
    requests.slice(first).filter((other) => isDecidedWith(pending, other)),
    openGroupsOf,
  );
  if (members.length < 2 || members.every(({ plannedPlacements }) => plannedPlacements)) return true;
  const tasks = members.map((member): Task => {
    const boot = plannableBoot(member, fleet) ?? {};
    return { needs: needsOf(definitionOf(boot), { shard }), instances: initialInstanceNumbers(boot) };
  });
  const mayEvict = !mayGainCapacity();
  const isValid = tasks.every(({ needs }) => !checkNewWorkload(needs, fleet));
  const found = isValid ? unlessPluginFails(() => engine.arrange(tasks, mayEvict)) : undefined;
  if (!found && !mayEvict) return false;
  for (const [index, member] of members.entries()) {
    member.plannedPlacements = found?.tasks[index]?.placements ?? member.plannedPlacements;
    member.plannedVictims = found?.victims ?? [];
  }
  const rest = new Set(requests.splice(first));
  for (const member of found ? members : []) if (rest.delete(member)) requests.push(member);
  for (const other of rest) requests.push(other);
  return true;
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
