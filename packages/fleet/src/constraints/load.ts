import { loadOf } from '../tree.ts';
import { ANY_REQUEST, type Constraint } from './constraint.ts';

export const load: Constraint = {
  name: 'load',
  kind: 'room',
  admits: ({ root }, _, { policy }) =>
    policy.maxLoad === undefined || loadOf(root.condition.load) <= policy.maxLoad,
  shape: ANY_REQUEST,
  words: (_, [{ name, root }], { policy }) =>
    `is within maxLoad ${policy.maxLoad} (${name} reports ${loadOf(root.condition.load)})`,
};
