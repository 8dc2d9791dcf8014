import { listed } from '@berth/contracts';
import type { Constraint } from './constraint.ts';

export const status: Constraint = {
  name: 'status',
  kind: 'match',
  admits: ({ root }) => root.closure === undefined,
  shape: () => null,
  words: (_, removed) =>
    `is up and enabled (${listed(removed.map(({ name, root }) => `${name} is ${root.closure}`))})`,
};
