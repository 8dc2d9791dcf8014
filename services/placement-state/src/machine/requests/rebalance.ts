import { applied, type ClaimOf, type InstanceEntity, type Outcome, type Proposal } from '@berth/contracts';
import { definitionBehind, isAtLiberty, moveFits, type Needs, needsToLeave, Trial } from '@berth/fleet';
import { sighted } from '../lifecycle/admission.ts';
import { announceMove } from '../lifecycle/moves.ts';
import type { Transaction } from '../transaction.ts';
import { type Claimed, enact, refusalIn } from './claimed.ts';
import { moveOf } from './standing.ts';

const CUT = 'the search reached its bound, so another rebalance may find more';

type Step = readonly [from: InstanceEntity, to: Proposal, needs: Needs];

/** Starts all of the plan's moves, or none. Undefined when the plan no longer holds. */
export function rebalance(claimed: Claimed<'rebalance'>, transaction: Transaction): Outcome | undefined {
  const { claim, request } = claimed;
  if (claim.type !== 'plan') return refusalIn(claimed);
  const steps = Trial.quietly(transaction.fleet, (trial) => judgePlan(claim, request.tenant, trial));
  if (!steps) return undefined;
  const idle: Outcome = { ...applied(claim.cut ? [CUT] : []), before: claim.before, after: claim.after };
  if (steps.length === 0) return idle;
  const preview: Outcome = { ...idle, status: 'moving', moves: steps.map(([from, to]) => moveOf(from, to)) };
  return enact(claimed, preview, transaction, () => ({
    ...preview,
    moves: steps.map((step) => announceMove(...step, transaction)),
  }));
}

/** Each move is judged while those before it hold both their hosts, so they may finish, or fail, in any order. */
function judgePlan({ moves }: ClaimOf<'plan'>, tenant: string | undefined, trial: Trial): Step[] | undefined {
  const { fleet } = trial;
  const steps = new Map<InstanceEntity, Step>();
  for (const { to, ...sighting } of moves) {
    const instance = sighted(sighting, fleet);
    if (!instance || steps.has(instance) || !isAtLiberty(instance, tenant, fleet)) return undefined;
    const needs = needsToLeave(instance, definitionBehind(instance, fleet));
    if (!moveFits(instance, to, needs, trial)) return undefined;
    steps.set(instance, [instance, to, needs]);
  }
  return [...steps.values()];
}
