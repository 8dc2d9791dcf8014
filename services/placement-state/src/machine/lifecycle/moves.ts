import {
  canonicalJson,
  type InstanceEntity,
  type InstanceState,
  type Move,
  type Proposal,
  type Reason,
} from '@berth/contracts';
import { definitionBehind, type Needs } from '@berth/fleet';
import { moveOf, placementOf } from '../requests/standing.ts';
import type { Transaction } from '../transaction.ts';
import { grant, replace } from './occupancy.ts';

/** Of the hosts that failed to take an instance over, the ledger keeps the last ones. */
const MOST_FAILED_MOVES = 100;

export function startMove(
  instance: InstanceEntity,
  to: Proposal,
  needs: Needs,
  transaction: Transaction,
): Move {
  const move = grant(to, needs, transaction);
  transaction.put({ ...instance, move, obstacle: undefined });
  return moveOf(instance, move);
}

/** The destination becomes the instance's only place. It is still `starting` when the source was lost first. */
export function completeMove(before: InstanceEntity, state: InstanceState, transaction: Transaction): void {
  const { workload, instance, move } = before;
  if (!move) return;
  settleAs(before, { type: 'instance', workload, instance, ...move, state }, undefined, transaction);
}

/** The instance stays where it was, and as large as it was. */
export function undoMove(before: InstanceEntity, reason: Reason, transaction: Transaction): void {
  if (!before.move) return;
  const failedMoves = [...new Set([...(before.failedMoves ?? []), before.move.host])].slice(
    -MOST_FAILED_MOVES,
  );
  settleAs(before, { ...before, move: undefined, failedMoves }, reason, transaction);
  if (before.size) undoResize(before, transaction);
}

function settleAs(
  before: InstanceEntity,
  after: InstanceEntity,
  reason: Reason | undefined,
  transaction: Transaction,
): void {
  const { spec } = definitionBehind(before, transaction.fleet);
  transaction.tell(before.workload, { status: 'placed', placements: [placementOf(after)], spec, reason });
  replace(before, after, transaction);
}

/** When a resize has come to nothing for every instance, the workload is again of the size that they all have. */
function undoResize({ workload: name, size }: InstanceEntity, transaction: Transaction): void {
  const workload = transaction.fleet.workload(name);
  const instances = [...(workload?.instances.values() ?? [])];
  if (!workload || instances.some((other) => other.move || canonicalJson(other.size) !== canonicalJson(size)))
    return;
  transaction.redefine(workload.entity, { ...workload.entity.definition, resources: size });
  for (const instance of instances) transaction.put({ ...instance, size: undefined });
}
