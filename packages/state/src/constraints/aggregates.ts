import { formatList } from '@berth/api';
import { describeSelector, matchesSelector, requestedNames } from '../model/selector.ts';
import { type Constraint, describeUnknownNames } from './constraint.ts';

export const aggregates: Constraint = {
  name: 'aggregates',
  kind: 'match',
  steady: true,
  admits: (host, { definition }) =>
    !definition.aggregates || matchesSelector(definition.aggregates, (name) => host.aggregates.has(name)),
  shape: ({ definition }) => definition.aggregates,
  words: ({ definition }) => `has the right aggregates: ${describeSelector(definition.aggregates)}`,
  unknownNames: ({ definition }, fleet, suggest) =>
    describeUnknownNames('aggregate', requestedNames(definition.aggregates), suggest, () => fleet.aggregates.keys()),
};

/** A host in several isolated aggregates is open only to a request that names them all. */
export const isolated: Constraint = {
  name: 'isolated',
  kind: 'match',
  steady: true,
  admits: ({ isolatedBy }, { definition }) =>
    isolatedBy.every((name) => requestedNames(definition.aggregates).includes(name)),
  shape: ({ definition }) => definition.aggregates,
  // An isolated aggregate may be another tenant's, and its name is all that it takes to use it.
  words: ({ definition }, [{ name, isolatedBy }]) =>
    definition.tenant === undefined
      ? `is outside isolated aggregates (to use ${name}, put ${formatList(isolatedBy)} in aggregates.require)`
      : 'is outside the isolated aggregates that the request does not name',
};

export const tenant: Constraint = {
  name: 'tenant',
  kind: 'match',
  steady: true,
  admits: ({ tenants }, { definition }) =>
    !tenants || (definition.tenant !== undefined && tenants.has(definition.tenant)),
  // All tenants that no aggregate lists get the same answers, so they share one cached ranking.
  shape: ({ definition }, fleet) =>
    definition.tenant !== undefined && fleet.isTenantListed(definition.tenant) ? definition.tenant : null,
  words: ({ definition }) =>
    `is open to ${definition.tenant === undefined ? 'requests without a tenant' : `tenant ${definition.tenant}`}`,
};
