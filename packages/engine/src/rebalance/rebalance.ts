import type { Balance } from '@berth/api';
import type { Steps } from '@berth/base';
import { assumeArrangement, type Fleet, mayRebalance, type PlacedTask, TentativeChanges, tasksFit } from '@berth/state';
import type { SchedulingProfile } from '../scoring/profile.ts';
import { SlicedSearch } from '../slices/sliced-search.ts';
import { consolidate } from './consolidate.ts';
import { FleetLoad } from './fleet-load.ts';
import { mendGroups } from './mend-groups.ts';
import { type DestinationFinder, MovePlan, type PlannedMove } from './move-plan.ts';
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
  search = new SlicedSearch({ now: () => 0 }),
): RebalanceResult {
  const { progress } = search;
  const isResumed = !progress.isEmpty;
  const loads = search.run('loads', () => FleetLoad.measure(fleet));
  const { plan, before } = progress.of('plan', () => ({
    plan: new MovePlan(fleet, loads, profile, findDestination, options.tenant),
    before: loads.balance,
  }));
  const isComplete = plan.whileCounted(() => search.run('moves', () => fill(plan, options, fleet)));
  const valid = isResumed ? withoutOutdated(plan, options, fleet) : plan.kept;
  const cut = !isComplete || valid.length < plan.kept.length;
  return { moves: valid.map(taskOfMove), before, after: loads.balance, cut };
}

/** Returns false if it ran out of budget. */
function* fill(plan: MovePlan, options: RebalanceOptions, fleet: Fleet): Steps<boolean> {
  const { goal = fleet.policy.strategy, maxMoves = DEFAULT_MAX_MOVES } = options;
  const isMendingComplete = yield* mendGroups(plan, fleet, goal === 'spread' ? 'emptiest' : 'fullest', maxMoves);
  const movesLeft = maxMoves - plan.kept.length;
  plan.renewBudget();
  const isOptimal = movesLeft === 0 || (yield* (goal === 'spread' ? spread : consolidate)(plan, movesLeft));
  plan.keep();
  return isMendingComplete && isOptimal;
}

/** Other requests have been decided between the slices, and may have released an instance or taken its destination. */
function withoutOutdated({ kept, loads }: MovePlan, { tenant }: RebalanceOptions, fleet: Fleet): PlannedMove[] {
  return TentativeChanges.whatIfUntracked(fleet, (tentative) =>
    kept.filter((move) => {
      const { movable, to, size } = move;
      const tasks = [taskOfMove(move)];
      const isValid =
        fleet.isCounted(movable.instance) && mayRebalance(movable.instance, tenant, fleet) && tasksFit(tasks, fleet);
      if (isValid) assumeArrangement({ tasks, victims: [] }, tentative);
      else {
        loads.adjust(to, size, -1);
        loads.adjust(movable.from, movable.size, 1);
      }
      return isValid;
    }),
  );
}

function taskOfMove({ movable: { instance }, proposal, needs }: PlannedMove): PlacedTask {
  return { needs, instances: [instance.instance], consumer: instance, placements: [proposal] };
}
