import type { Balance } from '@berth/api';
import type { Fleet, PlacedTask } from '@berth/state';
import type { SchedulingProfile } from '../scoring/profile.ts';
import { consolidate } from './consolidate.ts';
import { mendGroups } from './mend-groups.ts';
import { type DestinationFinder, MovePlan } from './move-plan.ts';
import { spread } from './spread.ts';

const DEFAULT_MAX_MOVES = 20;

export interface RebalanceOptions {
  /** Defaults to the goal that matches the policy's strategy. */
  readonly goal?: 'pack' | 'spread';
  readonly maxMoves?: number;
  /** If set, only this tenant's instances are moved. */
  readonly tenant?: string;
}

export interface RebalanceResult {
  /** All of the moves can run at the same time. */
  readonly moves: readonly PlacedTask[];
  readonly before: Balance;
  readonly after: Balance;
  /** The search ran out of budget, so a better plan may exist. */
  readonly cut: boolean;
}

/** Mends the broken group rules, and then uses the remaining moves for the goal. */
export function rebalance(
  options: RebalanceOptions,
  fleet: Fleet,
  profile: SchedulingProfile,
  findDestination: DestinationFinder,
): RebalanceResult {
  const { goal = fleet.policy.strategy, maxMoves = DEFAULT_MAX_MOVES, tenant } = options;
  const plan = new MovePlan(fleet, profile, findDestination, tenant);
  const before = plan.loads.balance;
  try {
    const isMendingComplete = mendGroups(plan, fleet, goal === 'spread' ? 'emptiest' : 'fullest', maxMoves);
    const movesLeft = maxMoves - plan.kept.length;
    plan.renewBudget();
    const isOptimal = movesLeft === 0 || (goal === 'spread' ? spread : consolidate)(plan, movesLeft);
    plan.keep();
    const moves = plan.kept.map(({ movable: { instance }, proposal, needs }) => ({
      needs,
      instances: [instance.instance],
      consumer: instance,
      placements: [proposal],
    }));
    return { moves, before, after: plan.loads.balance, cut: !isMendingComplete || !isOptimal };
  } finally {
    plan.discard();
  }
}
