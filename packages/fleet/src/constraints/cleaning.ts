import { listed } from '@berth/contracts';
import type { Constraint } from './constraint.ts';

export const cleaning: Constraint = {
  name: 'cleaning',
  kind: 'room',
  admits: ({ root }) => root.condition.cleaning === undefined,
  shape: () => null,
  words: (_, removed) => `is clean (${listed(removed.map(({ name }) => name))} must report provider.cleaned)`,
};
