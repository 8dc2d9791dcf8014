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
    return `is allowed by ${formatList(forbidding.map((membership) => `group ${membership.name} (${describe(membership, fleet)})`))}`;
  },
};

function forbids(membership: GroupMembership, host: Host, { sourceHost }: Needs, fleet: Fleet): boolean {
  return !membership.soft && fleet.groups.violations(membership, host, sourceHost !== undefined) > 0;
}

function domainsOf(membership: GroupMembership, fleet: Fleet): string[] {
  return [...fleet.groups.domains(membership).keys()].sort();
}

function describe(membership: GroupMembership, fleet: Fleet): string {
  const { policy, level, max, partition } = membership;
  if (fleet.groups.isMovingBetweenDomains(membership)) return `affinity: a member is moving to another ${level}`;
  if (policy === 'affinity') return `affinity: its members are in ${level} ${formatList(domainsOf(membership, fleet))}`;
  if (policy === 'anti-affinity') return `anti-affinity: at most ${max} in each ${level}`;
  return `partition ${partition} shares no ${level} with another`;
}
