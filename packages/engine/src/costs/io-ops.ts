import { ANY_REQUEST, ioOpsOf } from '@berth/fleet';
import type { Cost } from './cost.ts';

/** The number of operations at which the cost is one half. */
const BUSY = 8;

export const ioOps: Cost = {
  name: 'ioOps',
  shape: ANY_REQUEST,
  ofHost: (host) => 1 - BUSY / (BUSY + ioOpsOf(host)),
};
