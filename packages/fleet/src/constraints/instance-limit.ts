import type { Constraint } from './constraint.ts';

/** A limit of 3 admits a third instance and no fourth. */
export const instanceLimit: Constraint = {
  name: 'instance-limit',
  kind: 'room',
  admits: ({ root, maxInstances }) => maxInstances === undefined || root.occupants < maxInstances,
  shape: () => null,
  words: (_, [{ name, root, maxInstances }]) =>
    `is below the instance limit (${name} has ${root.occupants} of ${maxInstances})`,
};
