import type { Fleet, Host, Needs, Pick } from '@berth/state';
import type { MixSnapshot } from '../dense/mix-snapshot.ts';
import { flappingCost, ioOpsCost, loadCost, maintenanceCost } from './busy-hosts.ts';
import { hostSizeCost } from './host-size.ts';
import { numaNodesCost } from './numa-nodes.ts';
import { groupCost, nearCost, preferCost } from './preferences.ts';
import { scarceCost } from './scarce.ts';
import { spareCost } from './spare.ts';
import { strategyCost } from './strategy.ts';

/**
 * A scoring rule. Its value is the sum of `ofHost` and `ofPicks`, from 0 (best) to 1 (worst). Three built-in costs
 * leave that range: `groupCost`, `numaNodesCost`, and `strategyCost` on a host that is over capacity. It depends on the
 * request and one candidate, never on the other candidates, so a ranking can be cached.
 */
export interface Cost {
  /** Its weight is `policy.costs[name]`. */
  readonly name: string;
  ofHost?(host: Host, needs: Needs, fleet: Fleet): number;
  /** Called separately for the picks in the host's tree and for the picks in pools, so it must be additive. */
  ofPicks?(picks: readonly Pick[], needs: Needs, fleet: Fleet, mix?: MixSnapshot): number;
  /** The cache key: all that the cost reads of the request. Without one, only `ofHost` is called, on every request. */
  shape?(needs: Needs, fleet: Fleet): unknown;
  /** True if `ofHost` ignores the host's usage and status, so that its result stays valid when those change. */
  readonly steady?: boolean;
}

/**
 * The built-in costs that the policy weights, which is all but `shardCost`. A new one also needs its name and default
 * weight in the policy schema of @berth/api.
 */
export const COSTS: readonly Cost[] = [
  strategyCost,
  nearCost,
  preferCost,
  groupCost,
  scarceCost,
  spareCost,
  numaNodesCost,
  hostSizeCost,
  flappingCost,
  maintenanceCost,
  ioOpsCost,
  loadCost,
];
