import type { Policy } from '@berth/contracts';

/** Shares that differ only by rounding must tie, so that the name decides. */
const RESOLUTION = 2 ** 36;

/** The weighted costs of a host's side of a route, not yet rounded. */
export interface Price {
  readonly ofHost: number;
  readonly ofPicks: number;
  readonly policy: Policy;
}

/**
 * The picks of both sides are rounded as one sum, so that a host that uses a pool ties with one that has the same
 * of its own. The host's costs are left as they are, since some are far finer than the resolution.
 */
export function totalOf({ ofHost, ofPicks, policy }: Price, poolCost = 0): number {
  return ofHost + roundedTo(stepUnder(policy), ofPicks + poolCost);
}

/** The steps shrink with the strategy's weight, so that it still decides when it is only meant to break ties. */
export function stepUnder({ costs }: Policy): number {
  return Math.max(costs.strategy, Number.EPSILON) / RESOLUTION;
}

export function roundedTo(step: number, cost: number): number {
  return Math.round(cost / step) * step;
}
