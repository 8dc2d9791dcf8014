// Carries out an arrangement that has been checked: first its evictions, then each of its tasks.
import { type Eviction, formatList, type Reason, type ResultBody } from '@berth/api';
import {
  type Fleet,
  labelOfWorkload,
  occupantsOf,
  type PlacedTask,
  type PlannedEviction,
  placeOf,
  type WaitEntity,
} from '@berth/state';
import { timesOf } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import type { VerifiedArrangement } from './arrangements.ts';
import { preempt } from './evictions.ts';
import { assignClaimId, createInstance } from './instances.ts';

export type WaitFields = Omit<WaitEntity, 'type' | 'instances' | 'reason'>;

/** The stays to stop. For a victim that keeps its source, that is the destination of its move. */
export function evictsOf(evictions: readonly PlannedEviction[], fleet: Fleet): Eviction[] | undefined {
  if (evictions.length === 0) return undefined;
  return evictions.map(({ victim, keepsSource }) => {
    const { claim, host } = (keepsSource && victim.move) || victim;
    const { workload, tenant } = labelOfWorkload(victim.workload, fleet);
    return { workload, instance: victim.instance, claim, host, tenant };
  });
}

/** The result that `applyPlacements` would give, without the claim ids. */
export function previewOf(task: PlacedTask, { evictions }: VerifiedArrangement, fleet: Fleet): ResultBody {
  const { needs, placements } = task;
  const evicts = evictsOf(evictions, fleet);
  const reason = evicts && cleaningWaitReason(task, evictions, fleet);
  if (reason) return { status: 'waiting', reason, evicts };
  return {
    status: 'placed',
    placements: placements.map((proposal) => ({ instance: proposal.instance, ...placeOf(proposal, needs) })),
    evicts,
    spec: needs.definition.spec,
    ...timesOf(needs),
  };
}

/** Evictions and placements are in one transaction, so a victim can't take the capacity back. */
export function applyEvictions({ tasks, evictions }: VerifiedArrangement, transaction: Transaction): void {
  if (evictions.length === 0) return;
  const evictors = tasks.map(({ needs }) => needs);
  preempt(evictions, evictors, transaction);
}

/**
 * Creates the task's instances, once the victims are evicted. `wait` is used if its `preview` says that it must wait.
 */
export function applyPlacements(
  { needs, placements, instances }: PlacedTask,
  preview: ResultBody,
  wait: WaitFields,
  transaction: Transaction,
): ResultBody {
  if (preview.reason) {
    const places = placements.map(({ host, allocations }) => ({ host, allocations }));
    const reservation = { places, madeAt: transaction.time, blockers: 0 };
    const { reason } = preview;
    transaction.put({ ...wait, type: 'wait', instances, reason, reservation, due: undefined, obstacle: undefined });
    return preview;
  }
  const { workload, failedOn, failedAttempts, lastFailure, size } = wait;
  const entity = needs.endsAt === undefined ? undefined : transaction.fleet.workload(workload)?.entity;
  if (entity) transaction.putIfChanged({ ...entity, endsAt: needs.endsAt });
  return {
    ...preview,
    placements: placements.map((proposal) =>
      createInstance(
        { workload, instance: proposal.instance, failedOn, failedAttempts, lastFailure, size },
        assignClaimId(proposal, needs, transaction),
        'starting',
        transaction,
      ),
    ),
  };
}

/** The instances must still wait if a victim leaves a bare-metal node that has to be cleaned. */
function cleaningWaitReason(
  { placements }: PlacedTask,
  evictions: readonly PlannedEviction[],
  fleet: Fleet,
): Reason | undefined {
  const vacated = new Set(evictions.flatMap(({ victim }) => occupantsOf(victim)).map(({ host }) => host));
  const dirty = placements
    .map(({ host }) => host)
    .filter((host) => vacated.has(host) && fleet.provider(host)?.report?.needsCleaning);
  if (dirty.length === 0) return undefined;
  return {
    code: 'no-capacity',
    message: `room is held for it, until ${formatList(dirty)} reports provider.cleaned`,
  };
}
