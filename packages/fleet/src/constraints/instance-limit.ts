import { heldAhead } from '../reservations.ts';
import { ANY_REQUEST, type Constraint } from './constraint.ts';

/** A limit of 3 admits a third instance and no fourth. */
export const instanceLimit: Constraint = {
  name: 'instance-limit',
  kind: 'room',
  admits: ({ root, maxInstances }, { rank }) =>
    maxInstances === undefined || root.occupants + heldAhead(root, rank) < maxInstances,
  shape: ANY_REQUEST,
  words({ rank }, [{ name, root, maxInstances }]) {
    const held = heldAhead(root, rank);
    const remark = held > 0 ? `, and holds ${held} for requests that are waiting` : '';
    return `is below the instance limit (${name} has ${root.occupants} of ${maxInstances}${remark})`;
  },
};
