import { listed } from '@berth/contracts';
import { ANY_REQUEST, type Constraint } from './constraint.ts';

/** An instance goes neither to the host that it is leaving nor back to one that failed it. */
export const elsewhere: Constraint = {
  name: 'elsewhere',
  kind: 'match',
  concerns: ({ leaving, shunned }) => leaving !== undefined || shunned !== undefined,
  admits: ({ name }, { leaving, shunned }) => name !== leaving && !shunned?.includes(name),
  shapeInBatch: ANY_REQUEST,
  words({ leaving, shunned = [] }) {
    const exceptions = [
      leaving !== undefined && `${leaving}, where it is now`,
      shunned.length > 0 && `${listed(shunned)}, where it failed to start`,
    ];
    return `is other than ${exceptions.filter(Boolean).join(', and ')}`;
  },
};
