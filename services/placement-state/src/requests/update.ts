import type { ResultBody } from '@berth/api';
import {
  byInstanceNumber,
  instanceNumbersOf,
  isBootWaiting,
  needsOf,
  planUpdate,
  type WaitEntity,
  type Workload,
} from '@berth/state';
import { verifiedArrangement } from '../lifecycle/arrangements.ts';
import { releaseInstances, replaceWaitInstances } from '../lifecycle/instances.ts';
import { applyEvictions, applyPlacements, previewOf } from '../lifecycle/placement.ts';
import { currentResult } from '../transaction/results.ts';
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
  const { definition, toAdd, surplus } = planUpdate(request, workload);
  const toRelease = instancesToGiveUp(workload, surplus, transaction.fleet);
  const updateDefinition = (): void => {
    const { entity } = workload;
    transaction.updateDefinition(
      request.count === undefined ? entity : { ...entity, requestedCount: undefined },
      definition,
    );
  };
  if (request.count === 0) {
    if (!request.dryRun) releaseInstances(workload, toRelease, transaction);
    return { status: 'released', instances: toRelease };
  }
  if (toAdd.length === 0 || isBootWaiting(workload)) {
    const preview = currentResult(withoutInstances(toRelease, workload));
    return applyUnlessDryRun(claimed, preview, transaction, () => {
      updateDefinition();
      releaseInstances(workload, toRelease, transaction);
      for (const wait of toAdd.length > 0 ? [...workload.waits.values()] : [])
        replaceWaitInstances(
          wait,
          [...instanceNumbersOf(workload), ...toAdd].sort((a, b) => a - b),
          transaction,
        );
      return currentResult(workload);
    });
  }
  if (claim.type !== 'claim') return refusalOrRejected(claimed);
  const needs = needsOf(definition, { workload: request.workload });
  const task = { needs, instances: toAdd, placements: claim.placements };
  const arrangement = verifiedArrangement([task], { evicts: claim.evicts }, transaction.fleet);
  if (!arrangement) return REJECTED;
  const preview = previewOf(task, arrangement, transaction.fleet);
  const before = currentResult(workload);
  return applyUnlessDryRun(claimed, mergeResults(before, preview), transaction, () => {
    updateDefinition();
    applyEvictions(arrangement, transaction);
    return mergeResults(
      before,
      applyPlacements(task, preview, { workload: request.workload, since: transaction.time }, transaction),
    );
  });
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
