import type { ResultBody } from '@berth/api';
import {
  byInstanceNumber,
  checkKeepsNoPromisedRoom,
  checkSpareRoomOfUpdate,
  checkUpdate,
  needsOfGrowth,
  planUpdate,
  providersOf,
  TentativeChanges,
  type WaitEntity,
  type Workload,
} from '@berth/state';
import { verifiedArrangement } from '../lifecycle/arrangements.ts';
import { releaseInstances, replaceWaitInstances } from '../lifecycle/instances.ts';
import { applyEvictions, applyPlacements, previewOf } from '../lifecycle/placement.ts';
import { currentResult, releasedResult, timesOf } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import {
  applyUnlessDryRun,
  type Claimed,
  REJECTED,
  type RequestOutcome,
  refusalOrRejected,
} from './claimed-request.ts';
import { instancesToGiveUp } from './shrink.ts';

/** An update takes effect completely or not at all. */
export function update(claimed: Claimed<'update'>, workload: Workload, transaction: Transaction): RequestOutcome {
  const { request, claim } = claimed;
  const { fleet } = transaction;
  const key = workload.entity.workload;
  const plan = planUpdate(request, workload, fleet);
  const { definition, toAdd, endsAt } = plan;
  const toRelease = instancesToGiveUp(workload, plan.surplus, fleet);
  const updateDefinition = (): void => {
    const { entity } = workload;
    if (endsAt !== entity.endsAt) reviewReservationsAround(workload, transaction);
    const requestedCount = request.count === undefined ? entity.requestedCount : undefined;
    transaction.updateDefinition({ ...entity, requestedCount, endsAt }, definition);
  };
  if (request.count === 0) {
    const result = releasedResult(workload, toRelease);
    if (!request.dryRun) releaseInstances(workload, toRelease, transaction);
    return result;
  }
  const reason = checkUpdate(plan, workload, fleet);
  if (reason) return { status: 'refused', reason };
  const times = timesOf(plan);
  if (toAdd.length === 0 || plan.joinsWait) {
    const noSpareRoom = checkSpareRoomOfUpdate(plan, withoutInstances(toRelease, workload), [], fleet);
    if (noSpareRoom) return { status: 'refused', reason: noSpareRoom };
    const { stopped } = releasedResult(workload, toRelease);
    const preview = { ...currentResult(withoutInstances(toRelease, workload)), ...times, stopped };
    return applyUnlessDryRun(claimed, preview, transaction, () => {
      updateDefinition();
      releaseInstances(workload, toRelease, transaction);
      if (toAdd.length > 0) addToWait(workload, toAdd, transaction);
      return { ...currentResult(workload), stopped };
    });
  }
  if (claim.type !== 'claim') return refusalOrRejected(claimed);
  const task = { needs: needsOfGrowth(plan, workload, fleet), instances: toAdd, placements: claim.placements };
  const arrangement = verifiedArrangement([task], { evicts: claim.evicts }, fleet);
  if (!arrangement) return REJECTED;
  // The new instances were placed as if the others could still give up the room that they were lent.
  const promised = TentativeChanges.whatIfUntracked(fleet, (tentative) => {
    tentative.remove(arrangement.evictions.map(({ victim }) => victim));
    for (const placement of task.placements) tentative.add(placement, task.needs.memberships);
    return checkKeepsNoPromisedRoom(plan, workload, fleet);
  });
  const refusal = promised ?? checkSpareRoomOfUpdate(plan, workload, [task], fleet);
  if (refusal) return { status: 'refused', reason: refusal };
  const preview = previewOf(task, arrangement, fleet);
  const before = currentResult(workload);
  return applyUnlessDryRun(claimed, mergeResults(before, preview), transaction, () => {
    updateDefinition();
    applyEvictions(arrangement, transaction);
    return mergeResults(
      before,
      applyPlacements(task, preview, { workload: key, since: transaction.time }, transaction),
    );
  });
}

/** A wait with pool shares or an old size is for one instance, so the new ones then get a wait of their own. */
function addToWait({ waits }: Workload, toAdd: readonly number[], transaction: Transaction): void {
  const wait = [...waits.values()][0] as WaitEntity;
  const { type, workload, since, reason, shares, size, instances } = wait;
  if (shares || size) transaction.put({ type, workload, since, reason, instances: toAdd });
  else
    replaceWaitInstances(
      wait,
      [...instances, ...toAdd].sort((a, b) => a - b),
      transaction,
    );
}

/** The waits that hold room where the workload runs have expected it to end at another time. */
function reviewReservationsAround({ instances }: Workload, transaction: Transaction): void {
  const providers = [...instances.values()].flatMap((instance) => [...providersOf(instance)]);
  const holders = providers.flatMap((name) => [...(transaction.fleet.provider(name)?.reservations ?? [])]);
  const waits = holders.flatMap(([holder, { bookedUntil }]) =>
    holder.type === 'wait' && bookedUntil === undefined ? holder : [],
  );
  for (const wait of new Set(waits)) transaction.putIfChanged({ ...wait, due: true });
}

/** Combines the result for the existing instances with the result for the new ones. */
function mergeResults(before: ResultBody, added: ResultBody): ResultBody {
  const placements = [...(before.placements ?? []), ...(added.placements ?? [])].sort(byInstanceNumber);
  return {
    ...before,
    ...added,
    status: added.status === 'placed' ? before.status : added.status,
    placements,
  };
}

/** The workload as it would be without these instances. */
function withoutInstances(numbers: readonly number[], { entity, instances, waits }: Workload): Workload {
  const stays = (number: number): boolean => !numbers.includes(number);
  const shrunk = [...waits].map(([key, wait]): [number, WaitEntity] => [
    key,
    { ...wait, instances: wait.instances.filter(stays) },
  ]);
  const kept = [...instances.values()].filter(({ instance }) => stays(instance));
  return {
    entity,
    instances: new Map(kept.map((each) => [each.instance, each])),
    waits: new Map(shrunk.filter(([, wait]) => wait.instances.length > 0)),
  };
}
