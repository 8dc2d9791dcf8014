import type { ResultBody } from '@berth/api';
import { groupBy } from '@berth/base';
import { checkSpareRoom, moverOf, type PlacedTask, planMove, type Task, type Workload } from '@berth/state';
import { verifiedArrangement } from '../lifecycle/arrangements.ts';
import { previewOfMove, startMove, startMoveAndNotify } from '../lifecycle/moves.ts';
import { currentResult } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import {
  applyUnlessDryRun,
  type Claimed,
  type ClaimedRequest,
  type RequestOutcome,
  refusalOrRejected,
} from './claimed-request.ts';

export function move(claimed: Claimed<'move'>, workload: Workload, transaction: Transaction): RequestOutcome {
  const { fleet } = transaction;
  const { claim } = claimed;
  const plan = planMove(claimed.request, workload, fleet);
  if ('reason' in plan) return { status: 'refused', ...plan };
  if (plan.toMove.length === 0) return currentResult(workload);
  const tasks =
    claim.type === 'claim'
      ? verifiedArrangement(withDestinations(plan.toMove, claimed), { with: claim.with }, fleet)?.tasks
      : undefined;
  if (!tasks?.every(moverOf)) return refusalOrRejected(claimed);
  const reason = checkSpareRoom(tasks, fleet);
  if (reason) return { status: 'refused', reason };
  const preview: ResultBody = {
    status: 'moving',
    moves: tasks.map(previewOfMove),
    spec: workload.entity.definition.spec,
  };
  return applyUnlessDryRun(claimed, preview, transaction, () => ({
    ...preview,
    moves: tasks.map((task) =>
      task.needs.workload === workload.entity.workload
        ? startMove(task, transaction)
        : startMoveAndNotify(task, { cause: { type: 'group' } }, transaction),
    ),
  }));
}

/** Gives each move the placement that the claim has for its instance. */
export function withDestinations(toMove: readonly Task[], { claim }: ClaimedRequest): PlacedTask[] {
  const proposals = groupBy(claim.type === 'claim' ? claim.placements : [], ({ instance }) => instance);
  return toMove.map((task) => ({
    ...task,
    placements: task.instances.flatMap((number) => proposals.get(number) ?? []),
  }));
}
