import type { Needs } from '../needs.ts';
import { heldAhead } from '../reservations.ts';
import type { Host } from '../tree.ts';
import { ANY_REQUEST, type Constraint } from './constraint.ts';

/** A limit of 3 admits a third instance and no fourth. */
export const instanceLimit: Constraint = {
  name: 'instance-limit',
  kind: 'room',
  admits: (host, needs) => instancesLeftOn(host, needs) > 0,
  shape: ANY_REQUEST,
  words({ rank }, [{ name, root, maxInstances }]) {
    const held = heldAhead(root, rank);
    const remark = held > 0 ? `, and holds ${held} for requests that are waiting` : '';
    return `is below the instance limit (${name} has ${root.occupants} of ${maxInstances}${remark})`;
  },
};

export function instancesLeftOn({ root, maxInstances }: Host, { rank }: Needs): number {
  return maxInstances === undefined
    ? Number.POSITIVE_INFINITY
    : maxInstances - root.occupants - heldAhead(root, rank);
}
