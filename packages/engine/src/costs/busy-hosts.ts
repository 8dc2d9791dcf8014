// Costs that steer requests away from busy or unreliable hosts.
import { ANY_REQUEST, ioOpsOf, loadOf } from '@berth/state';
import type { Cost } from './costs.ts';

const IO_OPS_AT_HALF_COST = 8;

export const ioOpsCost: Cost = {
  name: 'ioOps',
  shape: ANY_REQUEST,
  ofHost: (host) => 1 - IO_OPS_AT_HALF_COST / (IO_OPS_AT_HALF_COST + ioOpsOf(host)),
};

export const flappingCost = {
  name: 'flapping',
  shape: ANY_REQUEST,
  ofHost: ({ root }): number => (root.condition.flappingUntil === undefined ? 0 : 1),
} satisfies Cost;

/** An instance that goes to a host which a rolling maintenance has yet to empty must move again. */
export const maintenanceCost = {
  name: 'maintenance',
  shape: ANY_REQUEST,
  ofHost: ({ root }): number => (root.condition.maintenance?.step === 'pending' ? 1 : 0),
} satisfies Cost;

export const loadCost: Cost = {
  name: 'load',
  shape: ANY_REQUEST,
  ofHost: ({ root }) => Math.min(1, loadOf(root.load)),
};
