// The first part of every rebalance: move members of the groups whose rules are broken.
import type { Steps } from '@berth/base';
import type { Fleet } from '@berth/state';
import { gatherGroup } from './gather-group.ts';
import { type HostPreference, MendingSearch } from './mending-search.ts';
import type { MovePlan } from './move-plan.ts';
import { separateGroup } from './separate-group.ts';

/** Adds final moves to the plan. Returns false if the budget ran out before every rule was tried. */
export function* mendGroups(
  plan: MovePlan,
  fleet: Fleet,
  preference: HostPreference,
  maxMoves: number,
): Steps<boolean> {
  const rules = fleet.groups.brokenRules().filter((rule) => plan.groups.isInForce(rule));
  if (rules.length === 0) return true;
  const search = new MendingSearch(plan, fleet, preference, maxMoves);
  for (const rule of rules) {
    if (search.isOver) break;
    yield* (rule.policy === 'affinity' ? gatherGroup : separateGroup)(rule, search);
  }
  return !search.isOutOfBudget;
}
