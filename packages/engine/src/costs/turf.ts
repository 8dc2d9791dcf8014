import { crc32 } from 'node:zlib';
import type { Policy } from '@berth/contracts';
import type { Cost } from './cost.ts';

/** Others' hosts are taken in an order that differs for each scheduler, as far as they are otherwise equal. */
const SCATTER = 1e-3;
const ONLY_FOR_TIES = 1e-5;

/** Keeps busy schedulers out of each other's way: 0 for a host of its own, and about 1 for another's. */
export const turf: Cost = {
  name: 'turf',
  steady: true,
  shape: (needs) => needs.turf,
  ofHost({ name }, needs) {
    if (!needs.turf || needs.turf.own.includes(crc32(name) % needs.turf.among)) return 0;
    return 1 - (SCATTER * crc32(`${name} ${needs.turf.own}`) ** 2) / 2 ** 64;
  },
};

/** Under `spread` the best host has room for them all. Otherwise all want the same one, and it is nearly full. */
export function weightOfTurf({ strategy, costs }: Policy): number {
  return Math.max(ONLY_FOR_TIES, strategy === 'spread' ? 0 : costs.strategy);
}
