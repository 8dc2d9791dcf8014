import { sumOf } from '@berth/base';
import type { Cost } from './costs.ts';

/** The cost is at its highest on a host that could hold this many doublings of the instance. */
const MAX_DOUBLINGS = 16;

/**
 * Prefers the smallest host that could hold the instance, which keeps large hosts whole for large work. It goes by the
 * logarithm, so that two hosts differ by as much for any size of instance.
 */
export const hostSizeCost: Cost = {
  name: 'hostSize',
  steady: true,
  shape: ({ totals }) => [...totals],
  ofHost({ providers }, { totals }) {
    let copies = 2 ** MAX_DOUBLINGS;
    for (const [name, amount] of totals) {
      const capacity = sumOf(providers, ({ supplies }) => supplies.get(name)?.capacity ?? 0);
      if (capacity > 0) copies = Math.min(copies, capacity / amount);
    }
    return Math.log2(Math.max(1, copies)) / MAX_DOUBLINGS;
  },
};
