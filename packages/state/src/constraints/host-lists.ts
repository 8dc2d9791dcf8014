import { formatList } from '@berth/api';
import { getOrInsert } from '@berth/base';
import { type Constraint, describeUnknownNames } from './constraint.ts';

const MAX_SCANNED = 16;
const sets = new WeakMap<readonly string[], ReadonlySet<string>>();

/** A search may list all hosts of a zone, and then asks about every host. */
function isListed(name: string, names: readonly string[]): boolean {
  return names.length <= MAX_SCANNED ? names.includes(name) : getOrInsert(sets, names, () => new Set(names)).has(name);
}

/** Admits only the `to` of a move. */
export const destination: Constraint = {
  name: 'destination',
  kind: 'match',
  appliesTo: ({ targetHosts }) => targetHosts !== undefined,
  admits: ({ name }, { targetHosts }) => !targetHosts || isListed(name, targetHosts),
  shapeInBatch: ({ targetHosts }) => targetHosts,
  words: ({ targetHosts = [] }) => `is the destination, ${formatList(targetHosts, 'or')}`,
};

/** Excludes the host that an instance is leaving, and `excludedHosts`, such as those that failed to start it. */
export const elsewhere: Constraint = {
  name: 'elsewhere',
  kind: 'match',
  appliesTo: ({ sourceHost, excludedHosts }) => sourceHost !== undefined || excludedHosts !== undefined,
  admits: ({ name }, { sourceHost, excludedHosts }) =>
    name !== sourceHost && !(excludedHosts && isListed(name, excludedHosts)),
  shapeInBatch: ({ sourceHost, excludedHosts }) => [sourceHost, excludedHosts],
  words({ sourceHost, excludedHosts = [] }) {
    const exceptions = [
      sourceHost !== undefined && `${sourceHost}, where it is now`,
      excludedHosts.length > 0 && `${formatList(excludedHosts)}, where it failed to start`,
    ];
    return `is other than ${exceptions.filter(Boolean).join(', and ')}`;
  },
};

export const hosts: Constraint = {
  name: 'hosts',
  kind: 'match',
  appliesTo: ({ definition }) => definition.hosts !== undefined,
  admits: ({ name }, { onlyHosts, exceptHosts }) => (onlyHosts?.has(name) ?? true) && !exceptHosts?.has(name),
  shapeInBatch: ({ definition }) => definition.hosts,
  words({ definition }) {
    const { only, except } = definition.hosts ?? {};
    const lists = [only && `named ${formatList(only, 'or')}`, except && `other than ${formatList(except)}`];
    return `is ${lists.filter(Boolean).join(' and ')}`;
  },
  unknownNames: ({ definition }, fleet, suggest) =>
    describeUnknownNames('host', definition.hosts?.only ?? [], suggest, () => fleet.hosts.keys()),
};
