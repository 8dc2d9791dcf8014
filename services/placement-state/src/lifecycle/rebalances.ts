// The life of a stored rebalance. rebalance-tracker.ts follows its moves, and ends it.
import type { Move, Policy, Reason } from '@berth/api';
import { unlessPluginFails } from '@berth/engine';
import {
  type AcceptedMove,
  acceptedMoves,
  type ClaimOf,
  firstSteps,
  type InstanceEntity,
  judgeSteps,
  type MoveTask,
  mayRebalanceAutomatically,
  type RebalanceEntity,
  type StepEntity,
  taskOfPlanMove,
} from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';
import { previewOfMove, startMoveAndNotify } from './moves.ts';

/** An ended rebalance can be read for this long, unless this many later ones of its tenant have been stored. */
const RETENTION_MS = 3_600_000;
const MAX_ENDED_PER_TENANT = 5;

type NewRebalance = Omit<RebalanceEntity, 'type' | 'rebalance' | 'startedAt'>;

export function previewOfPlan(moves: readonly AcceptedMove[], { fleet }: Transaction): Move[] {
  return moves.map((move) => previewOfMove(taskOfPlanMove(move, fleet) as MoveTask));
}

/** Stores a plan in place of its tenant's last one, and starts its first moves. Only those get a claim id. */
export function beginRebalance(fields: NewRebalance, moves: readonly AcceptedMove[], transaction: Transaction): Move[] {
  const { fleet, time } = transaction;
  // These run the plugins, which may throw, so they come before any change.
  const [previews, first] = [previewOfPlan(moves, transaction), firstSteps(moves, fields, fleet)];
  const { all } = fleet.rebalances;
  const earlier = all.filter(({ tenant }) => tenant === fields.tenant);
  for (const each of earlier) cancelRebalance(each, `the rebalance ${fields.id} replaced this one`, transaction);
  for (const each of earlier.filter(({ endedAt }) => endedAt !== undefined).slice(0, -MAX_ENDED_PER_TENANT))
    removeRebalance(each, transaction);
  const rebalance = (all.at(-1)?.rebalance ?? 0) + 1;
  transaction.put({ type: 'rebalance', rebalance, ...fields, startedAt: time });
  const tasks = new Map(first.map((task) => [task.consumer.claim, task]));
  return moves.map((move, index) => {
    const { host: from } = fleet.entity(move.workload, move.instance) as InstanceEntity;
    const tenant = fleet.definitionOf(move.workload)?.tenant;
    const step: StepEntity = { type: 'step', rebalance, step: index, ...move, tenant, from, state: 'pending' };
    const task = tasks.get(move.claim);
    if (task) return startStep(step, task, transaction);
    transaction.put(step);
    return previews[index] as Move;
  });
}

/** Begins a rebalance that no request asked for. Returns false if the claim doesn't hold. */
export function applyRebalancingClaim(claim: ClaimOf<'rebalancing'>, transaction: Transaction): boolean {
  const { fleet, sequence } = transaction;
  if (!mayRebalanceAutomatically(fleet)) return false;
  const { before, after } = claim;
  const fields = { id: `auto-${sequence}`, goal: 'load', automatic: true, before, after } as const;
  const accepted = acceptedMoves(claim.moves, fields, fleet);
  if (accepted.length === 0 || accepted.length < claim.moves.length) return false;
  const moves = beginRebalance(fields, accepted, transaction);
  transaction.sendNotification({ id: fields.id }, { status: 'moving', moves, before, after });
  return true;
}

/** Starts the step, or skips it if the claim has no destination. Returns false if the claim doesn't hold. */
export function applyStepClaim(claim: ClaimOf<'step'>, transaction: Transaction): boolean {
  const { fleet } = transaction;
  const rebalance = fleet.rebalances.get(claim.rebalance);
  const stored = fleet.rebalances.step(claim.rebalance, claim.step);
  if (!rebalance || stored?.claim !== claim.claim) return false;
  const { to = stored.to } = claim;
  const [verdict] = to.host === stored.to.host ? judgeSteps([{ ...stored, to }], rebalance, fleet) : [];
  if (claim.to && verdict?.type === 'start') startStep(verdict.step, verdict.task, transaction);
  else if (!claim.to && verdict?.type === 'impossible')
    transaction.put({ ...stored, state: 'skipped', reason: verdict.reason });
  else return false;
  return true;
}

function startStep(step: StepEntity, task: MoveTask, transaction: Transaction): Move {
  // What the cell moves to mend a group is marked too, so that it isn't moved back for load.
  const isMarked = step.load || transaction.fleet.rebalances.get(step.rebalance)?.automatic;
  const move = startMoveAndNotify(task, { cause: { type: 'rebalance' } }, transaction, isMarked && step.from);
  transaction.put({ ...step, state: 'moving', moveClaim: move.claim });
  return move;
}

/** The moves that are under way go on. */
export function cancelRebalance(rebalance: RebalanceEntity, message: string, transaction: Transaction): void {
  const pending = pendingStepsOf(rebalance, transaction);
  for (const step of pending) transaction.put({ ...step, state: 'cancelled', reason: { code: 'conflict', message } });
  if (pending.length > 0) transaction.put({ ...rebalance, cancelled: true });
}

export function rebalanceDeadline({ endedAt, idleSince }: RebalanceEntity, { moveTimeoutSeconds }: Policy): number {
  if (endedAt !== undefined) return endedAt + RETENTION_MS;
  return (idleSince ?? Number.POSITIVE_INFINITY) + moveTimeoutSeconds * 1000;
}

/** Forgets a rebalance that has ended, and gives up one that has started no move for too long. */
export function expireRebalance(rebalance: RebalanceEntity, transaction: Transaction): void {
  if (rebalance.endedAt !== undefined) {
    removeRebalance(rebalance, transaction);
    return;
  }
  const { fleet } = transaction;
  const pending = pendingStepsOf(rebalance, transaction);
  const verdicts = unlessPluginFails(() => judgeSteps(pending, rebalance, fleet)) ?? [];
  const causes = new Map(verdicts.map((each) => [each.step, each.type === 'start' ? undefined : each.reason.message]));
  for (const step of pending) {
    const cause = causes.get(step) ?? 'no scheduler proposed it';
    const reason: Reason = {
      code: 'timeout',
      message: `it could not start within ${fleet.policy.moveTimeoutSeconds} s: ${cause}`,
    };
    transaction.put({ ...step, state: 'skipped', reason });
  }
}

function pendingStepsOf(rebalance: RebalanceEntity, { fleet }: Transaction): StepEntity[] {
  return fleet.rebalances.stepsOf(rebalance).filter(({ state }) => state === 'pending');
}

function removeRebalance(rebalance: RebalanceEntity, transaction: Transaction): void {
  for (const step of transaction.fleet.rebalances.stepsOf(rebalance)) transaction.remove(step);
  transaction.remove(rebalance);
}
