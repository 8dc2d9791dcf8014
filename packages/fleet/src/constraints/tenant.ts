import type { Constraint } from './constraint.ts';

export const tenant: Constraint = {
  name: 'tenant',
  kind: 'match',
  steady: true,
  admits: ({ tenants }, { definition }) =>
    !tenants || (definition.tenant !== undefined && tenants.has(definition.tenant)),
  // Tenants that no aggregate lists are all alike, and share one ranking.
  shape: ({ definition }, fleet) =>
    definition.tenant !== undefined && fleet.listsTenant(definition.tenant) ? definition.tenant : null,
  words: ({ definition }) =>
    `is open to ${definition.tenant === undefined ? 'requests without a tenant' : `tenant ${definition.tenant}`}`,
};
