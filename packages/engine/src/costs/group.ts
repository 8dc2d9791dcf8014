import type { Cost } from './cost.ts';

/** The mean over the soft group rules: 0 for one that holds, and from 1/2 towards 1 the more it is broken. */
export const group: Cost = {
  name: 'group',
  ofHost(host, { memberships }, fleet) {
    const soft = memberships.filter((membership) => membership.soft);
    const sum = soft.reduce(
      (total, membership) => total + 1 - 1 / (1 + fleet.groups.breach(membership, host)),
      0,
    );
    return sum === 0 ? 0 : sum / soft.length;
  },
};
