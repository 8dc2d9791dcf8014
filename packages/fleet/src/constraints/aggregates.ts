import { describeSelector, selects, soughtBy } from '../selector.ts';
import { remarkOnUnknown } from '../unknown.ts';
import type { Constraint } from './constraint.ts';

export const aggregates: Constraint = {
  name: 'aggregates',
  kind: 'match',
  steady: true,
  admits: (host, { definition }) => selects(definition.aggregates, host.aggregates),
  shape: ({ definition }) => definition.aggregates,
  words: ({ definition }) => `has the right aggregates: ${describeSelector(definition.aggregates)}`,
  unknowns: ({ definition }, fleet) =>
    remarkOnUnknown('aggregate', soughtBy(definition.aggregates), () => fleet.aggregates.keys()),
};
