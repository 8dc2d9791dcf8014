import { listed } from '@berth/contracts';
import { ANY_REQUEST, type Constraint } from './constraint.ts';

export const status: Constraint = {
  name: 'status',
  kind: 'match',
  admits: ({ root }) => root.closure === undefined,
  shape: ANY_REQUEST,
  words: (_, removed, __, count) =>
    `is up and enabled (${listed(
      removed.map(({ name, root }) => `${name} is ${root.closure}`),
      'and',
      count,
    )})`,
};
