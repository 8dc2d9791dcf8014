import type { ResultBody } from '@berth/api';
import {
  type InstanceEntity,
  moveFits,
  type Needs,
  needsOfMove,
  type Proposal,
  planMove,
  TentativeChanges,
  type Workload,
} from '@berth/state';
import { startMove } from '../lifecycle/moves.ts';
import { currentResult, moveOf } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import {
  applyUnlessDryRun,
  type Claimed,
  type ClaimedRequest,
  type RequestOutcome,
  refusalOrRejected,
} from './claimed-request.ts';

export type CheckedMove = readonly [from: InstanceEntity, to: Proposal];

export function move(claimed: Claimed<'move'>, workload: Workload, transaction: Transaction): RequestOutcome {
  const { fleet } = transaction;
  const plan = planMove(claimed.request, workload, fleet);
  if ('reason' in plan) return { status: 'refused', ...plan };
  if (plan.toMove.length === 0) return currentResult(workload);
  const needs = needsOfMove(claimed.request, workload.entity.definition);
  const moves = TentativeChanges.whatIfUntracked(fleet, (tentative) =>
    verifiedMoves(claimed, plan.toMove, needs, tentative),
  );
  if (!moves) return refusalOrRejected(claimed);
  const preview: ResultBody = {
    status: 'moving',
    moves: moves.map(([from, to]) => moveOf(from, to)),
    spec: needs.definition.spec,
  };
  return applyUnlessDryRun(claimed, preview, transaction, () => ({
    ...preview,
    moves: moves.map(([from, to]) => startMove(from, to, needs, transaction)),
  }));
}

/** Pairs each instance with its destination, if the claim has one for each and they all fit now. */
export function verifiedMoves(
  { claim }: ClaimedRequest,
  toMove: readonly InstanceEntity[],
  needs: Needs,
  tentative: TentativeChanges,
): CheckedMove[] | undefined {
  const proposals = claim.type === 'claim' ? claim.placements : [];
  const moves: CheckedMove[] = [];
  for (const [index, instance] of toMove.entries()) {
    const to = proposals[index];
    if (!to || !moveFits(instance, to, needs, tentative)) return undefined;
    moves.push([instance, to]);
  }
  return moves;
}
