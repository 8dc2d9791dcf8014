import type { Balance, InstanceEntity, Proposal } from '@berth/contracts';
import type { Fleet, Needs } from '@berth/fleet';
import { emptyHosts } from './empty-hosts.ts';
import { evenOut } from './even-out.ts';
import { Itinerary, type Router } from './itinerary.ts';

const DEFAULT_MAX_MOVES = 20;

export interface Aim {
  /** By default, what the policy's strategy is after. */
  readonly goal?: 'pack' | 'spread';
  readonly maxMoves?: number;
  /** Only this tenant's instances move. */
  readonly tenant?: string;
}

export interface Rebalancing {
  /** All may be under way at once. */
  readonly moves: ReadonlyArray<{ instance: InstanceEntity; to: Proposal; needs: Needs }>;
  readonly before: Balance;
  readonly after: Balance;
  /** The search reached its bound, so there may be a better plan. */
  readonly cut: boolean;
}

export function rebalance(aim: Aim, fleet: Fleet, router: Router): Rebalancing {
  const { goal = fleet.policy.strategy, maxMoves = DEFAULT_MAX_MOVES, tenant } = aim;
  const itinerary = new Itinerary(fleet, router, tenant);
  const before = itinerary.loads.balance;
  try {
    const isCertain = (goal === 'spread' ? evenOut : emptyHosts)(itinerary, maxMoves);
    const moves = itinerary.legs.map(({ mover, proposal, needs }) => ({
      instance: mover.instance,
      to: proposal,
      needs,
    }));
    return { moves, before, after: itinerary.loads.balance, cut: !isCertain };
  } finally {
    itinerary.clear();
  }
}
