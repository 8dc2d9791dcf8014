import { listed } from '@berth/contracts';
import { ANY_REQUEST, type Constraint } from './constraint.ts';

/**
 * A node's one unit keeps a second instance out as long as its class stays the same. This keeps it out when the
 * class changes, or the node turns into an ordinary host or back, under an instance.
 */
export const baremetal: Constraint = {
  name: 'baremetal',
  kind: 'room',
  admits({ root, report }) {
    if (root.occupants === 0) return true;
    if (!report.baremetal) return root.exclusive === 0;
    return [...root.supplies.keys()].every((resourceClass) => root.used.has(resourceClass));
  },
  shape: ANY_REQUEST,
  words: (_, removed, __, count) =>
    `is vacant (${listed(
      removed.map(({ name }) => name),
      'and',
      count,
    )} changed class while in use)`,
};
