import type { Balance, RebalanceGoal } from '@berth/api';
import type { Steps } from '@berth/base';
import { acceptedMoves, type Fleet, goalOf, type PlanMove, type RebalanceTerms } from '@berth/state';
import type { SchedulingProfile } from '../scoring/profile.ts';
import { SlicedSearch } from '../slices/sliced-search.ts';
import { consolidate } from './consolidate.ts';
import { FleetLoad } from './fleet-load.ts';
import { emptyByMakingRoom } from './make-room.ts';
import { MeasuredLoad } from './measured-load.ts';
import { mendGroups } from './mend-groups.ts';
import { type DestinationFinder, MovePlan, type PlannedMove } from './move-plan.ts';
import { relieve } from './relieve.ts';
import { spread } from './spread.ts';

const DEFAULT_MAX_MOVES = 20;
const MAX_ROUNDS = 4;
/** Each returns false if it may have missed a better plan. */
const SEARCHES: Record<RebalanceGoal, (plan: MovePlan, maxMoves: number, fleet: Fleet) => Steps<boolean>> = {
  pack: consolidate,
  spread,
  load: relieve,
};

export interface RebalanceOptions extends RebalanceTerms {
  readonly goal?: RebalanceGoal;
  readonly maxMoves?: number;
}

export interface RebalanceResult {
  /** Each fits once those before it have finished. */
  readonly moves: PlanMove[];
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
  const loads = search.run('loads', () => FleetLoad.measure(fleet));
  const measure = (): Steps<MeasuredLoad> => MeasuredLoad.measure(loads, options.automatic === true, fleet);
  const measured = options.goal === 'load' ? search.run('measured loads', measure) : undefined;
  // A tenant doesn't learn how many hosts are hot.
  const balance = (): Balance =>
    measured && options.tenant === undefined ? { ...loads.balance, hotHosts: measured.hotHosts } : loads.balance;
  const { plan, before } = progress.of('plan', () => ({
    plan: new MovePlan(fleet, loads, measured, profile, findDestination, options),
    before: balance(),
  }));
  const isComplete = plan.whileCounted(() => search.run('moves', () => fill(plan, options, fleet)));
  const valid = withoutOutdated(plan, options, fleet);
  const cut = !isComplete || valid.length < plan.kept.length;
  return { moves: valid.map(planMoveOf), before, after: balance(), cut };
}

/** Each round may use the room that the rounds before it have freed. Returns false if it ran out of budget. */
function* fill(plan: MovePlan, options: RebalanceOptions, fleet: Fleet): Steps<boolean> {
  const { maxMoves = DEFAULT_MAX_MOVES } = options;
  const goal = goalOf(options, fleet);
  let isComplete = true;
  for (let round = 0; round < MAX_ROUNDS && isComplete; round++) {
    const planned = plan.kept.length;
    isComplete = yield* planRound(plan, goal, maxMoves, fleet);
    plan.finishKept();
    plan.renewBudget();
    if (plan.kept.length === planned || plan.kept.length === maxMoves) break;
  }
  if (goal === 'pack') yield* emptyByMakingRoom(plan, maxMoves);
  return isComplete;
}

/** Adds moves that can all run at the same time. */
function* planRound(plan: MovePlan, goal: RebalanceGoal, maxMoves: number, fleet: Fleet): Steps<boolean> {
  const preference = goal === 'pack' ? 'fullest' : 'emptiest';
  const isMendingComplete = yield* mendGroups(plan, fleet, preference, maxMoves - plan.kept.length);
  const movesLeft = maxMoves - plan.kept.length;
  plan.renewBudget();
  const isOptimal = movesLeft === 0 || (yield* SEARCHES[goal](plan, movesLeft, fleet));
  plan.keep();
  return isMendingComplete && isOptimal;
}

/** Other requests may have been decided between the slices, and have released an instance or taken its destination. */
function withoutOutdated({ kept, loads, measured }: MovePlan, options: RebalanceOptions, fleet: Fleet): PlannedMove[] {
  const accepted = new Set(acceptedMoves(kept.map(planMoveOf), options, fleet).map(({ claim }) => claim));
  return kept.filter(({ movable, to, size }) => {
    if (accepted.has(movable.instance.claim)) return true;
    measured?.count(movable, to, -1);
    loads.adjust(to, size, -1);
    loads.adjust(movable.from, movable.size, 1);
    return false;
  });
}

function planMoveOf({ movable, proposal, load }: PlannedMove): PlanMove {
  const { workload, instance, claim } = movable.instance;
  return { workload, instance, claim, to: proposal, load };
}
