import { formatList } from '@berth/api';
import type { Fleet } from '../fleet/fleet.ts';
import { domainOf, type GroupMembership } from '../model/groups.ts';
import type { Needs } from '../model/needs.ts';
import type { Host } from '../model/tree.ts';
import type { Constraint } from './constraint.ts';

/** Excludes a host that lacks the topology key of one of the workload's hard groups. */
export const groupLevel: Constraint = {
  name: 'group-level',
  kind: 'match',
  steady: true,
  admits: (host, needs) => groupWithoutDomain(host, needs) === undefined,
  shape: ({ memberships }) => memberships.flatMap(({ level, soft }) => (soft || level === 'host' ? [] : level)),
  words(needs, [host]) {
    const membership = groupWithoutDomain(host, needs);
    return `has the topology key ${membership?.level}, which group ${membership?.name} goes by`;
  },
};

function groupWithoutDomain(host: Host, { memberships }: Needs): Needs['memberships'][number] | undefined {
  return memberships.find(({ level, soft }) => !soft && domainOf(host, level) === undefined);
}

export const groups: Constraint = {
  name: 'groups',
  kind: 'room',
  appliesTo: ({ memberships }) => memberships.some(({ soft }) => !soft),
  admits: (host, needs, fleet) => !needs.memberships.some((membership) => forbids(membership, host, needs, fleet)),
  shapeInBatch: ({ memberships }) => memberships.filter(({ soft }) => !soft),
  words(needs, removed, fleet) {
    const forbidding = needs.memberships.filter((membership) =>
      removed.some((host) => forbids(membership, host, needs, fleet)),
    );
    return `is allowed by ${formatList(forbidding.map((membership) => `group ${membership.name} (${describe(membership, needs, fleet)})`))}`;
  },
};

function forbids(membership: GroupMembership, host: Host, needs: Needs, fleet: Fleet): boolean {
  if (membership.soft) return false;
  return (
    fleet.groups.violations(membership, host, needs.sourceHost !== undefined) > 0 ||
    takesReservedPlace(membership, host, needs, fleet)
  );
}

/** Whether the rule would be broken once the members that have a reservation are placed too. */
function takesReservedPlace(membership: GroupMembership, host: Host, needs: Needs, fleet: Fleet): boolean {
  const places = fleet.reservations.placesIn(membership, needs);
  if (places.length === 0) return false;
  const { level, policy, partition, max } = membership;
  const domain = domainOf(host, level) as string;
  const beside = places.filter(({ host: name }) => {
    const other = fleet.hosts.get(name);
    return other && domainOf(other, level) === domain;
  });
  const domains = fleet.groups.domains(membership);
  if (policy === 'affinity') return beside.length === 0 && !domains.has(domain);
  if (policy === 'partition') return beside.some((place) => place.partition !== partition);
  return beside.length > 0 && beside.length + (domains.get(domain)?.get('') ?? 0) >= max;
}

function domainsOf(membership: GroupMembership, fleet: Fleet): string[] {
  return [...fleet.groups.domains(membership).keys()].sort();
}

function describe(membership: GroupMembership, needs: Needs, fleet: Fleet): string {
  const { policy, level, max, partition } = membership;
  const isHeld = fleet.reservations.placesIn(membership, needs).length > 0;
  const held = isHeld ? ', counting members that room is held for' : '';
  if (policy === 'anti-affinity') return `anti-affinity: at most ${max} in each ${level}${held}`;
  if (policy === 'partition') return `partition ${partition} shares no ${level} with another${held}`;
  if (fleet.groups.isMovingBetweenDomains(membership)) return `affinity: a member is moving to another ${level}`;
  const domains = domainsOf(membership, fleet);
  if (isHeld && domains.length === 0) return `affinity: room is held for a member in another ${level}`;
  return `affinity: its members are in ${level} ${formatList(domains)}`;
}
