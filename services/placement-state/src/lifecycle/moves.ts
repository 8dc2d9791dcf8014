import { canonicalJson, type Move, type Reason } from '@berth/api';
import { definitionOfInstance, type InstanceEntity, type InstanceState, type Needs, type Proposal } from '@berth/state';
import { moveOf, placementOf } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { assignClaimId, replaceInstance } from './instances.ts';
import { withFailedAttempt } from './retries.ts';

/** Starts a move for a `move` or `resize` request. */
export function startMove(instance: InstanceEntity, to: Proposal, needs: Needs, transaction: Transaction): Move {
  return claimDestination({ ...instance, moveRequested: true }, to, needs, transaction);
}

function claimDestination(instance: InstanceEntity, to: Proposal, needs: Needs, transaction: Transaction): Move {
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
  const move = claimDestination(instance, to, needs, transaction);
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
  const stayed = { ...before, move: undefined, moveRequested: undefined };
  // A destination that was fenced or evacuated says nothing about whether the instance can move.
  const counts = !before.moveRequested && reason.code !== 'host-down';
  const after = counts ? withFailedAttempt(stayed, { host: before.move.host, kind: 'move' }, transaction) : stayed;
  endMove(before, after, reason, transaction);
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
