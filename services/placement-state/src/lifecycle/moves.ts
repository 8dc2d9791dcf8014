import { type Cause, canonicalJson, type Move, type Reason, type Resources, type ResultBody } from '@berth/api';
import {
  type Consumer,
  definitionOfInstance,
  type InstanceEntity,
  type InstanceState,
  movingWith,
  type PlacedTask,
  type Proposal,
  placeOf,
  type Workload,
  workloadNameOf,
} from '@berth/state';
import { moveOf, placementOf } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { assignClaimId, replaceInstance } from './instances.ts';
import { outdateLoads } from './load.ts';
import { withFailedAttempt } from './retries.ts';

export const NOT_STUCK = { obstacle: undefined, stuckSince: undefined, due: undefined };

/** The move that a task would start, without its claim id. */
export function previewOfMove({ consumer, placements, needs }: PlacedTask): Move {
  return moveOf(consumer as InstanceEntity, placeOf(placements[0] as Proposal, needs), needs.definition);
}

/** Starts a move for a `move` request or, with the workload's `oldSize`, for a resize. */
export function startMove(task: PlacedTask, transaction: Transaction, oldSize?: Resources): Move {
  return claimDestination(task, { oldSize, moveRequested: true }, transaction);
}

/** Starts a move that the workload's owner did not request, and notifies the owner. */
export function startMoveAndNotify(
  task: PlacedTask,
  why: Pick<ResultBody, 'evicts' | 'cause'>,
  transaction: Transaction,
  relieves?: string,
): Move {
  const move = claimDestination(task, { relieves }, transaction);
  const { workload } = task.consumer as InstanceEntity;
  transaction.notifyOwner(workload, { status: 'moving', moves: [move], ...why, spec: task.needs.definition.spec });
  return move;
}

function claimDestination(
  { consumer, placements, needs }: PlacedTask,
  { oldSize, moveRequested, relieves }: { oldSize?: Resources; moveRequested?: true; relieves?: string },
  transaction: Transaction,
): Move {
  const instance = consumer as InstanceEntity;
  const { size = oldSize } = instance;
  const move = {
    ...assignClaimId(placements[0] as Proposal, needs, transaction),
    size: oldSize ? undefined : size,
    relieves,
  };
  transaction.put({ ...instance, ...NOT_STUCK, size, move, moveRequested, reservation: undefined });
  return moveOf(instance, move, needs.definition);
}

/** The destination becomes the instance's only place. It is `starting` if the source was lost or stopped first. */
export function completeMove(
  before: InstanceEntity,
  state: InstanceState,
  transaction: Transaction,
  why: Pick<ResultBody, 'cause' | 'message'> = {},
): void {
  const { workload, instance, move, lastFailure } = before;
  if (!move) return;
  const startsAfter = state === 'starting' ? move.startsAfter : undefined;
  endMove(before, { type: 'instance', workload, instance, ...move, startsAfter, state, lastFailure }, why, transaction);
  outdateLoads(before.host, move, transaction);
}

/**
 * The instance stays on its source host, at its old size. So do the members of its hard affinity groups that were
 * changing their domain with it. If some of those have already arrived, the rest must follow them later.
 */
export function undoMove(before: InstanceEntity, reason: Reason, transaction: Transaction, cause?: Cause): void {
  const { fleet } = transaction;
  const { move } = before;
  if (!move) return;
  const { together, haveSomeArrived } = movingWith(before, fleet);
  // A destination that was fenced, evacuated or preempted says nothing about whether the instance can move.
  const counts = !before.moveRequested && reason.code !== 'host-down' && reason.code !== 'preempted';
  const forOthers = {
    ...reason,
    message: `it moves as one with ${workloadNameOf(before.workload)} #${before.instance}: ${reason.message}`,
  };
  for (const each of together) {
    // A member that an earlier move left behind is still apart from the others.
    const leftBehind = haveSomeArrived || each.leftBehind;
    const stayed: InstanceEntity = { ...each, move: undefined, moveRequested: undefined, leftBehind };
    const failure = { host: move.host, kind: 'move' } as const;
    const after = each === before && counts ? withFailedAttempt(stayed, failure, transaction) : stayed;
    endMove(each, after, { reason: each === before ? reason : forOthers, cause }, transaction);
  }
  undoFailedResizes([...together], transaction);
}

function endMove(
  before: InstanceEntity,
  after: InstanceEntity,
  why: Pick<ResultBody, 'reason' | 'cause' | 'message'>,
  transaction: Transaction,
): void {
  const { spec } = definitionOfInstance(before, transaction.fleet);
  transaction.notifyOwner(before.workload, {
    status: 'placed',
    placements: [placementOf(after)],
    spec,
    ...why,
  });
  replaceInstance(before, after, transaction);
}

/** If a resize has failed for every instance of one of their workloads, its definition goes back to their size. */
export function undoFailedResizes(instances: readonly InstanceEntity[], transaction: Transaction): void {
  for (const [name, size] of new Map(instances.flatMap(({ workload, size }) => (size ? [[workload, size]] : [])))) {
    const workload = transaction.fleet.workload(name) as Workload;
    const consumers = [...workload.instances.values(), ...workload.waits.values()];
    const hasFailed = (each: Consumer): boolean =>
      canonicalJson(each.size) === canonicalJson(size) && (each.type === 'wait' || !each.move);
    if (!consumers.every(hasFailed)) continue;
    transaction.updateDefinition(workload.entity, { ...workload.entity.definition, resources: size });
    for (const each of consumers) transaction.put({ ...each, size: undefined });
  }
}
