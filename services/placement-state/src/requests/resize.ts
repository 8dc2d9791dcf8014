import { canonicalJson, type ResultBody } from '@berth/api';
import { needsOf, planResize, TentativeChanges, type Workload } from '@berth/state';
import { replaceInstance, replaceWaitInstances } from '../lifecycle/instances.ts';
import { startMove } from '../lifecycle/moves.ts';
import { currentResult, moveOf } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { applyUnlessDryRun, type Claimed, type RequestOutcome, refusalOrRejected } from './claimed-request.ts';
import { verifiedMoves } from './move.ts';

/** Every instance gets the new size, in place or by a move, or none does. */
export function resize(claimed: Claimed<'resize'>, workload: Workload, transaction: Transaction): RequestOutcome {
  const plan = TentativeChanges.whatIfUntracked(transaction.fleet, (tentative) => {
    const resizePlan = planResize(claimed.request, workload, tentative);
    if ('reason' in resizePlan) return resizePlan;
    const needs = needsOf(resizePlan.definition);
    const checkedMoves = verifiedMoves(claimed, resizePlan.toMove, needs, tentative);
    return checkedMoves && { ...resizePlan, needs, checkedMoves };
  });
  if (!plan) return refusalOrRejected(claimed);
  if ('reason' in plan) return { status: plan.reason.code === 'conflict' ? 'refused' : 'invalid', ...plan };

  const { definition, resizedInPlace, needs, checkedMoves } = plan;
  const { resources = {} } = workload.entity.definition;
  const instances = new Map([...workload.instances.values(), ...resizedInPlace].map((each) => [each.instance, each]));
  const inPlace = currentResult({ ...workload, instances });
  const moves = checkedMoves.map(([from, to]) => moveOf(from, to));
  const preview: ResultBody = moves.length > 0 ? { ...inPlace, status: 'moving', moves } : inPlace;
  return applyUnlessDryRun(claimed, preview, transaction, () => {
    transaction.updateDefinition(workload.entity, definition);
    for (const resized of resizedInPlace)
      replaceInstance(workload.instances.get(resized.instance) ?? resized, resized, transaction);
    if (canonicalJson(resources) !== canonicalJson(claimed.request.resources))
      for (const wait of [...workload.waits.values()]) replaceWaitInstances(wait, wait.instances, transaction);
    const started = checkedMoves.map(([from, to]) =>
      startMove({ ...from, size: from.size ?? resources }, to, needs, transaction),
    );
    return started.length > 0 ? { ...preview, moves: started } : preview;
  });
}
