import { formatList } from '@berth/api';
import { type Constraint, describeUnknownNames, namesOf } from './constraint.ts';

export const topology: Constraint = {
  name: 'topology',
  kind: 'match',
  steady: true,
  admits: (host, { definition }) =>
    !definition.topology ||
    Object.entries(definition.topology).every(([level, domain]) => host.topology.get(level) === domain),
  shape: ({ definition }) => definition.topology,
  words: ({ definition }) =>
    `is in ${formatList(Object.entries(definition.topology ?? {}).map((place) => place.join(' ')))}`,
  unknownNames({ definition }, fleet, suggest) {
    const places = Object.entries(definition.topology ?? {});
    const domainsAt = function* (level: string): Generator<string> {
      for (const { topology: own } of fleet.hosts.values()) if (own.has(level)) yield own.get(level) as string;
    };
    const levels = places.map(([level]) => level);
    const remarks = describeUnknownNames('topology key', levels, suggest, () =>
      namesOf(fleet.hosts.values(), (host) => host.topology),
    );
    const known = places.filter(([level]) => remarks.length === 0 || !domainsAt(level).next().done);
    return [
      ...remarks,
      ...known.flatMap(([level, domain]) => describeUnknownNames(level, [domain], suggest, () => domainsAt(level))),
    ];
  },
};
