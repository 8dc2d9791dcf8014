import { applied, type RequestOf, type ResultBody } from '@berth/api';
import { acceptedMoves, goalOf } from '@berth/state';
import { beginRebalance, cancelRebalance, previewOfPlan } from '../lifecycle/rebalances.ts';
import type { Transaction } from '../transaction/transaction.ts';
import {
  applyUnlessDryRun,
  type Claimed,
  REJECTED,
  type RequestOutcome,
  refusalOrRejected,
} from './claimed-request.ts';

const SEARCH_LIMIT_WARNING = 'the search reached its bound, so another rebalance may find more';

/** Stores the plan if all of its moves hold, and starts the first ones. The others have no claim id in the result. */
export function rebalance(claimed: Claimed<'rebalance'>, transaction: Transaction): RequestOutcome {
  const { claim, request, id } = claimed;
  const { fleet } = transaction;
  if (claim.type !== 'plan') return refusalOrRejected(claimed);
  const { tenant, by } = request;
  const { before, after } = claim;
  const moves = acceptedMoves(claim.moves, { tenant }, fleet);
  if (moves.length < claim.moves.length) return REJECTED;
  const warnings = [
    ...(claim.cut ? [SEARCH_LIMIT_WARNING] : []),
    ...fleet.rebalances.active
      .filter(
        (each) => each.tenant === tenant && fleet.rebalances.stepsOf(each).some(({ state }) => state === 'pending'),
      )
      .map((each) =>
        moves.length > 0 ? `it replaces the rest of the rebalance ${each.id}` : `the rebalance ${each.id} goes on`,
      ),
  ];
  const base: ResultBody = { ...applied(warnings), before, after };
  if (moves.length === 0) return base;
  const preview: ResultBody = { ...base, status: 'moving', moves: previewOfPlan(moves, transaction) };
  return applyUnlessDryRun(claimed, preview, transaction, () => ({
    ...preview,
    moves: beginRebalance({ id, by, tenant, goal: goalOf(request, fleet), before, after }, moves, transaction),
  }));
}

/** Without a tenant or an id, it is for every rebalance. */
export function cancelRebalances(
  { tenant, rebalance: id, dryRun }: RequestOf<'rebalance.cancel'>,
  transaction: Transaction,
): ResultBody {
  const active = transaction.fleet.rebalances.active.filter(
    (each) => (tenant ?? each.tenant) === each.tenant && (id ?? each.id) === each.id,
  );
  for (const each of dryRun ? [] : active) {
    const pausing = { ...each, pausesAutomatic: true } as const;
    transaction.put(pausing);
    cancelRebalance(pausing, 'the rebalance was cancelled', transaction);
  }
  return applied(active.length > 0 ? [] : [`no rebalance ${id === undefined ? '' : `with the id ${id} `}is under way`]);
}
