import { canonicalJson, type ResultBody } from '@berth/api';
import {
  type Arrangement,
  assumeResize,
  checkAdmissionOfResize,
  checkResizable,
  checkSpareRoomOfResize,
  type Fleet,
  mayEvictTogether,
  minimalVictims,
  moverOf,
  needsOfResize,
  planEvictions,
  planResize,
  type ResizePlan,
  resizeFits,
  TentativeChanges,
  type WaitEntity,
  type Workload,
} from '@berth/state';
import { allowedVictims, withCompanionsOf } from '../lifecycle/arrangements.ts';
import { preempt } from '../lifecycle/evictions.ts';
import { completeDrainsOfShares, replaceInstance, replaceWaitInstances } from '../lifecycle/instances.ts';
import { previewOfMove, startMove, startMoveAndNotify } from '../lifecycle/moves.ts';
import { withGrowthHeld } from '../lifecycle/pending-stops.ts';
import { evictsOf } from '../lifecycle/placement.ts';
import { currentResult } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { applyUnlessDryRun, type Claimed, type RequestOutcome, refusalOrRejected } from './claimed-request.ts';
import { withDestinations } from './move.ts';

/** Every instance gets the new size, in place or by a move, or none does. */
export function resize(claimed: Claimed<'resize'>, workload: Workload, transaction: Transaction): RequestOutcome {
  const { fleet } = transaction;
  const { request } = claimed;
  const reason = checkResizable(request, workload, transaction.fleet);
  if (reason) return { status: reason.code === 'conflict' ? 'refused' : 'invalid', reason };
  const overQuota = checkAdmissionOfResize(request, workload, fleet);
  if (overQuota) return { status: 'refused', reason: overQuota };
  const arrangement = verifiedResize(claimed, workload, fleet);
  const plan =
    arrangement &&
    TentativeChanges.whatIfUntracked(fleet, (tentative) => assumeResize(request, workload, arrangement, tentative));
  if (!arrangement || !plan) return refusalOrRejected(claimed);

  const { tasks, victims } = arrangement;
  const noSpareRoom = checkSpareRoomOfResize(plan, workload, tasks, fleet);
  if (noSpareRoom) return { status: 'refused', reason: noSpareRoom };
  const evictions = planEvictions(victims, fleet, () => resizeFits(request, workload, tasks, fleet));
  const evicts = evictsOf(evictions, fleet);
  const instances = new Map(
    [...workload.instances.values(), ...plan.resizedInPlace].map((each) => [each.instance, each]),
  );
  const waits = new Map([...workload.waits].map(([first, wait]) => [first, withCurrentReason(wait, plan, workload)]));
  const inPlace = { ...currentResult({ entity: workload.entity, waits, instances }), evicts };
  const preview: ResultBody =
    tasks.length > 0 ? { ...inPlace, status: 'moving', moves: tasks.map(previewOfMove) } : inPlace;
  return applyUnlessDryRun(claimed, preview, transaction, () => {
    const { resources = {} } = workload.entity.definition;
    const evictors = [needsOfResize(request, workload, fleet), ...tasks.map(({ needs }) => needs)];
    preempt(evictions, evictors, transaction);
    resizeInPlace(plan, workload, transaction);
    const moves = tasks.map((task) =>
      task.needs.workload === workload.entity.workload
        ? startMove(task, transaction, resources)
        : startMoveAndNotify(task, { evicts, cause: { type: 'group' } }, transaction),
    );
    const { placements } = currentResult(workload);
    return moves.length > 0 ? { ...preview, placements, moves } : { ...preview, placements };
  });
}

/** The claim's moves, and those of its victims that the resize needs. The instances that it doesn't move stay. */
function verifiedResize(claimed: Claimed<'resize'>, workload: Workload, fleet: Fleet): Arrangement | undefined {
  const { request, claim } = claimed;
  if (claim.type !== 'claim') return { tasks: [], victims: [] };
  const needs = needsOfResize(request, workload, fleet);
  const plan = TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    tentative.remove(allowedVictims(claim, [needs], [], fleet) ?? []);
    return planResize(request, workload, tentative, new Set(claim.placements.map(({ instance }) => instance)));
  });
  const tasks = 'reason' in plan ? undefined : withCompanionsOf(claim, withDestinations(plan.toMove, claimed), fleet);
  const named =
    tasks?.every(moverOf) && allowedVictims(claim, [needs, ...tasks.map((task) => task.needs)], tasks, fleet);
  if (!tasks || !named) return undefined;
  const victims = minimalVictims(named, fleet, () => resizeFits(request, workload, tasks, fleet));
  return victims && mayEvictTogether(needs, victims, fleet) ? { tasks, victims } : undefined;
}

function changesSize({ definition }: ResizePlan, { entity }: Workload): boolean {
  return canonicalJson(entity.definition.resources) !== canonicalJson(definition.resources);
}

/** A reason with a funnel is about the old size. Without one, the scheduler explains the new size if it must wait too. */
function withCurrentReason(wait: WaitEntity, plan: ResizePlan, workload: Workload): WaitEntity {
  if (!wait.reason.funnel || !changesSize(plan, workload)) return wait;
  return {
    ...wait,
    reason: { code: 'no-capacity', message: 'it has been resized, and is placed once its new size fits' },
  };
}

function resizeInPlace(plan: ResizePlan, workload: Workload, transaction: Transaction): void {
  const { definition, resizedInPlace } = plan;
  const isNewSize = changesSize(plan, workload);
  const waits = plan.waits.map((wait) => withCurrentReason(wait, plan, workload));
  const before = [...workload.waits.values()];
  transaction.updateDefinition(workload.entity, definition);
  for (const resized of resizedInPlace) {
    const old = workload.instances.get(resized.instance) ?? resized;
    replaceInstance(old, withGrowthHeld(resized, old, transaction.fleet), transaction);
  }
  if (isNewSize || before.some(({ size }) => size))
    for (const wait of waits) replaceWaitInstances(wait, wait.instances, transaction);
  for (const wait of before) completeDrainsOfShares(wait, transaction);
}
