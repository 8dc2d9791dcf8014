import { listed } from '@berth/contracts';
import type { Fleet } from '../fleet.ts';
import type { Membership } from '../groups.ts';
import type { Host } from '../tree.ts';
import type { Constraint } from './constraint.ts';

export const groups: Constraint = {
  name: 'groups',
  kind: 'room',
  concerns: ({ memberships }) => memberships.some(({ soft }) => !soft),
  admits: (host, { memberships }, fleet) => !memberships.some((membership) => bars(membership, host, fleet)),
  shapeInBatch: ({ memberships }) => memberships.filter(({ soft }) => !soft),
  shortlist({ memberships }, fleet) {
    const anchored = memberships.find(
      (membership) =>
        membership.policy === 'affinity' && !membership.soft && fleet.groups.domains(membership).size > 0,
    );
    return anchored && domainsOf(anchored, fleet).flatMap((domain) => fleet.hostsIn(anchored.level, domain));
  },
  words({ memberships }, removed, fleet) {
    const barring = memberships.filter((membership) => removed.some((host) => bars(membership, host, fleet)));
    return `is allowed by ${listed(barring.map((membership) => `group ${membership.name} (${describe(membership, fleet)})`))}`;
  },
};

function bars(membership: Membership, host: Host, fleet: Fleet): boolean {
  return !membership.soft && fleet.groups.breach(membership, host) > 0;
}

function domainsOf(membership: Membership, fleet: Fleet): string[] {
  return [...fleet.groups.domains(membership).keys()].sort();
}

function describe(membership: Membership, fleet: Fleet): string {
  const { policy, level, max, partition } = membership;
  if (fleet.groups.isStraddling(membership)) return `affinity: a member is moving to another ${level}`;
  if (policy === 'affinity')
    return `affinity: its members are in ${level} ${listed(domainsOf(membership, fleet))}`;
  if (policy === 'anti-affinity') return `anti-affinity: at most ${max} in each ${level}`;
  return `partition ${partition} shares no ${level} with another`;
}
