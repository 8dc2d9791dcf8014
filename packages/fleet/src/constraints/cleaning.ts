import { listed } from '@berth/contracts';
import { ANY_REQUEST, type Constraint } from './constraint.ts';

export const cleaning: Constraint = {
  name: 'cleaning',
  kind: 'room',
  admits: ({ root }) => root.condition.cleaning === undefined,
  shape: ANY_REQUEST,
  words: (_, removed, __, count) =>
    `is clean (${listed(
      removed.map(({ name }) => name),
      'and',
      count,
    )} must report provider.cleaned)`,
};
