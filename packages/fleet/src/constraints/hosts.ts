import { listed } from '@berth/contracts';
import { remarkOnUnknown } from '../unknown.ts';
import type { Constraint } from './constraint.ts';

export const hosts: Constraint = {
  name: 'hosts',
  kind: 'match',
  concerns: ({ definition }) => definition.hosts !== undefined,
  admits: ({ name }, { onlyHosts, exceptHosts }) => (onlyHosts?.has(name) ?? true) && !exceptHosts?.has(name),
  shapeInBatch: ({ definition }) => definition.hosts,
  shortlist: ({ definition }, fleet) =>
    definition.hosts?.only?.flatMap((name) => fleet.hosts.get(name) ?? []),
  words({ definition }) {
    const { only, except } = definition.hosts ?? {};
    const lists = [only && `named ${listed(only, 'or')}`, except && `other than ${listed(except)}`];
    return `is ${lists.filter(Boolean).join(' and ')}`;
  },
  unknowns: ({ definition }, fleet) =>
    remarkOnUnknown('host', definition.hosts?.only ?? [], () => fleet.hosts.keys()),
};
