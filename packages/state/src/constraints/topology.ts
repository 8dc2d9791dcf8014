import { formatList } from '@berth/api';
import { type Constraint, describeUnknownNames, distinct } from './constraint.ts';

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
    if (places.length === 0) return [];
    const known = distinct(fleet.hosts.values(), (host) => host.topology);
    const levels = new Set(known.flatMap((ofHost) => [...ofHost.keys()]));
    return [
      ...describeUnknownNames(
        'topology key',
        places.map(([level]) => level),
        suggest,
        () => levels,
      ),
      ...places
        .filter(([level]) => levels.has(level))
        .flatMap(([level, domain]) =>
          describeUnknownNames(level, [domain], suggest, () => known.flatMap((ofHost) => ofHost.get(level) ?? [])),
        ),
    ];
  },
};
