import { listed } from '@berth/contracts';
import { ANY_REQUEST, type Constraint } from './constraint.ts';

/** The `to` of a move. */
export const destination: Constraint = {
  name: 'destination',
  kind: 'match',
  concerns: ({ to }) => to !== undefined,
  admits: ({ name }, { to }) => to?.includes(name) ?? true,
  shapeInBatch: ANY_REQUEST,
  shortlist: ({ to }, fleet) => to?.flatMap((name) => fleet.hosts.get(name) ?? []),
  words: ({ to = [] }) => `is the destination, ${listed(to, 'or')}`,
};
