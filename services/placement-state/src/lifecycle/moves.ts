import { canonicalJson, type Move, type Reason } from '@berth/api';
import { definitionOfInstance, type InstanceEntity, type InstanceState, type Needs, type Proposal } from '@berth/state';
import { moveOf, placementOf } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { assignClaimId, replaceInstance } from './instances.ts';

/** The ledger keeps only this many of the latest hosts that an instance failed to move to. */
const MAX_FAILED_MOVES = 100;

export function startMove(instance: InstanceEntity, to: Proposal, needs: Needs, transaction: Transaction): Move {
  const move = assignClaimId(to, needs, transaction);
  transaction.put({ ...instance, move, obstacle: undefined });
  return moveOf(instance, move);
}

/** Starts a move that the workload's owner did not request, and notifies the owner. */
export function startMoveAndNotify(
  instance: InstanceEntity,
  to: Proposal,
  needs: Needs,
  transaction: Transaction,
): Move {
  const move = startMove(instance, to, needs, transaction);
  transaction.notifyOwner(instance.workload, {
    status: 'moving',
    moves: [move],
    spec: needs.definition.spec,
  });
  return move;
}

/** The destination becomes the instance's only place. Its state is `starting` if the source was lost first. */
export function completeMove(before: InstanceEntity, state: InstanceState, transaction: Transaction): void {
  const { workload, instance, move } = before;
  if (!move) return;
  endMove(before, { type: 'instance', workload, instance, ...move, state }, undefined, transaction);
}

/** The instance stays on its source host, at its old size. */
export function undoMove(before: InstanceEntity, reason: Reason, transaction: Transaction): void {
  if (!before.move) return;
  const failedMoves = [...new Set([...(before.failedMoves ?? []), before.move.host])].slice(-MAX_FAILED_MOVES);
  endMove(before, { ...before, move: undefined, failedMoves }, reason, transaction);
  // An instance has its own `size` only while it moves for a resize.
  if (before.size) undoResize(before, transaction);
}

function endMove(
  before: InstanceEntity,
  after: InstanceEntity,
  reason: Reason | undefined,
  transaction: Transaction,
): void {
  const { spec } = definitionOfInstance(before, transaction.fleet);
  transaction.notifyOwner(before.workload, {
    status: 'placed',
    placements: [placementOf(after)],
    spec,
    reason,
  });
  replaceInstance(before, after, transaction);
}

/** If the resize has failed for every instance, the workload's definition goes back to their common size. */
function undoResize({ workload: name, size }: InstanceEntity, transaction: Transaction): void {
  const workload = transaction.fleet.workload(name);
  const instances = [...(workload?.instances.values() ?? [])];
  if (!workload || instances.some((other) => other.move || canonicalJson(other.size) !== canonicalJson(size))) return;
  transaction.updateDefinition(workload.entity, { ...workload.entity.definition, resources: size });
  for (const instance of instances) transaction.put({ ...instance, size: undefined });
}
