import { applied, type ResultBody } from '@berth/api';
import {
  assumeArrangement,
  type ClaimOf,
  type InstanceEntity,
  mayRebalance,
  type PlacedTask,
  rebalanceTaskOf,
  TentativeChanges,
  tasksFit,
} from '@berth/state';
import { resolveInstance } from '../lifecycle/arrangements.ts';
import { previewOfMove, startMoveAndNotify } from '../lifecycle/moves.ts';
import type { Transaction } from '../transaction/transaction.ts';
import {
  applyUnlessDryRun,
  type Claimed,
  REJECTED,
  type RequestOutcome,
  refusalOrRejected,
} from './claimed-request.ts';

const SEARCH_LIMIT_WARNING = 'the search reached its bound, so another rebalance may find more';

/** Starts all of the plan's moves, or none. */
export function rebalance(claimed: Claimed<'rebalance'>, transaction: Transaction): RequestOutcome {
  const { claim, request } = claimed;
  if (claim.type !== 'plan') return refusalOrRejected(claimed);
  const planned = TentativeChanges.whatIfUntracked(transaction.fleet, (tentative) =>
    verifiedPlan(claim, request.tenant, tentative),
  );
  if (!planned) return REJECTED;
  const base: ResultBody = {
    ...applied(claim.cut ? [SEARCH_LIMIT_WARNING] : []),
    before: claim.before,
    after: claim.after,
  };
  if (planned.length === 0) return base;
  const preview: ResultBody = {
    ...base,
    status: 'moving',
    moves: planned.map(previewOfMove),
  };
  return applyUnlessDryRun(claimed, preview, transaction, () => ({
    ...preview,
    moves: planned.map((move) => startMoveAndNotify(move, { cause: { type: 'rebalance' } }, transaction)),
  }));
}

/** Each move is checked while the earlier ones hold both their hosts, so the moves may finish or fail in any order. */
function verifiedPlan(
  { moves }: ClaimOf<'plan'>,
  tenant: string | undefined,
  tentative: TentativeChanges,
): PlacedTask[] | undefined {
  const { fleet } = tentative;
  const planned = new Map<InstanceEntity, PlacedTask>();
  for (const { to, ...ref } of moves) {
    const instance = resolveInstance(ref, fleet);
    if (!instance || planned.has(instance) || !mayRebalance(instance, tenant, fleet)) return undefined;
    const task = { ...rebalanceTaskOf(instance, fleet), placements: [to] };
    if (!tasksFit([task], fleet)) return undefined;
    assumeArrangement({ tasks: [task], victims: [] }, tentative);
    planned.set(instance, task);
  }
  return [...planned.values()];
}
