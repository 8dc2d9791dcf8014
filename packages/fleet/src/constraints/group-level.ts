import { domainOf } from '../groups.ts';
import type { Needs } from '../needs.ts';
import type { Host } from '../tree.ts';
import type { Constraint } from './constraint.ts';

/** A host outside every domain of a group's level can never take a member. */
export const groupLevel: Constraint = {
  name: 'group-level',
  kind: 'match',
  steady: true,
  admits: (host, needs) => lacking(host, needs) === undefined,
  shape: ({ memberships }) =>
    memberships.flatMap(({ level, soft }) => (soft || level === 'host' ? [] : level)),
  words(needs, [host]) {
    const membership = lacking(host, needs);
    return `has the topology key ${membership?.level}, which group ${membership?.name} goes by`;
  },
};

function lacking(host: Host, { memberships }: Needs): Needs['memberships'][number] | undefined {
  return memberships.find(({ level, soft }) => !soft && domainOf(host, level) === undefined);
}
