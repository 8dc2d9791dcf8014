import type { Outcome, WaitEntity } from '@berth/contracts';
import { byNumber, isUnplaced, needsOf, numbersOf, revisionBy, type Workload } from '@berth/fleet';
import { admit, judgeAdmission, previewOf } from '../lifecycle/admission.ts';
import { releaseInstances, reshape } from '../lifecycle/waits.ts';
import type { Transaction } from '../transaction.ts';
import { type Claimed, enact, refusalIn } from './claimed.ts';
import { standing } from './standing.ts';

/** All of an update takes effect, or none of it. Undefined when the scheduler's decision no longer holds. */
export function update(
  claimed: Claimed<'update'>,
  workload: Workload,
  transaction: Transaction,
): Outcome | undefined {
  const { request, claim } = claimed;
  const { definition, growth, surplus } = revisionBy(request, workload);
  const redefine = (): void => transaction.redefine(workload.entity, definition);
  if (request.count === 0) {
    if (!request.dryRun) releaseInstances(workload, surplus, transaction);
    return { status: 'released', instances: surplus };
  }
  if (growth.length === 0 || isUnplaced(workload)) {
    return enact(claimed, standing(without(surplus, workload)), transaction, () => {
      redefine();
      releaseInstances(workload, surplus, transaction);
      for (const wait of growth.length > 0 ? [...workload.waits.values()] : [])
        reshape(
          wait,
          [...numbersOf(workload), ...growth].sort((a, b) => a - b),
          transaction,
        );
      return standing(workload);
    });
  }
  if (claim.type !== 'claim') return refusalIn(claimed);
  const needs = needsOf(definition, { workload: request.workload });
  const admission = judgeAdmission(claim, growth, needs, transaction.fleet);
  if (!admission) return undefined;
  const before = standing(workload);
  return enact(claimed, joined(before, previewOf(admission)), transaction, () => {
    redefine();
    return joined(
      before,
      admit(admission, { workload: request.workload, since: transaction.time }, transaction),
    );
  });
}

/** The answer for the instances that there were, and for the new ones. */
function joined(before: Outcome, added: Outcome): Outcome {
  const placements = [...(before.placements ?? []), ...(added.placements ?? [])].sort(byNumber);
  return {
    ...before,
    ...added,
    status: added.status === 'placed' ? before.status : added.status,
    placements,
  };
}

/** The workload as it would be without these instances. */
function without(numbers: readonly number[], { entity, instances, waits }: Workload): Workload {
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
