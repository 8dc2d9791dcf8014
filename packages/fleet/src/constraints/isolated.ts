import { listed } from '@berth/contracts';
import { soughtBy } from '../selector.ts';
import type { Constraint } from './constraint.ts';

/** A host in several isolated aggregates is open only to a request that names them all. */
export const isolated: Constraint = {
  name: 'isolated',
  kind: 'match',
  steady: true,
  admits: ({ isolatedBy }, { definition }) =>
    isolatedBy.every((name) => soughtBy(definition.aggregates).includes(name)),
  shape: ({ definition }) => definition.aggregates,
  words: (_, [{ name, isolatedBy }]) =>
    `is outside isolated aggregates (to use ${name}, put ${listed(isolatedBy)} in aggregates.require)`,
};
