import { type Cause, canonicalJson, formatList, type Reason, type ResultBody } from '@berth/api';
import {
  type BackgroundClaim,
  bookingFits,
  bookingOf,
  type ClaimOf,
  type Consumer,
  checkSpareRoom,
  type Fleet,
  type InstanceEntity,
  isUsableReservation,
  isWaitingBoot,
  LAST_ARRIVAL,
  labelOfWorkload,
  MoveBudgets,
  mayRelocate,
  mayShed,
  mayStartMoves,
  moverOf,
  mustLeave,
  type PlacedTask,
  providersToVacate,
  type Task,
  taskOf,
  type WaitEntity,
} from '@berth/state';
import { fitsInResult, resolveInstance, verifiedArrangement } from '../lifecycle/arrangements.ts';
import { shed } from '../lifecycle/evictions.ts';
import { completeDrainsOfShares, deleteWorkloadIfEmpty } from '../lifecycle/instances.ts';
import { NOT_STUCK, startMoveAndNotify } from '../lifecycle/moves.ts';
import { applyEvictions, applyPlacements, previewOf } from '../lifecycle/placement.ts';
import { applyRebalancingClaim, applyStepClaim } from '../lifecycle/rebalances.ts';
import { timesOf } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';

/**
 * Checks and applies a claim that no request asked for, and returns whether it held. Its cause must still hold, so a
 * duplicate, or a late claim from a scheduler that has been replaced, can't do anything that is no longer wanted.
 */
export function applyBackgroundClaim(claim: BackgroundClaim, transaction: Transaction): boolean {
  const { fleet } = transaction;
  const workload = fleet.workload(claim.workload);
  const wait = workload?.waits.get(claim.instance);
  const subject = 'claim' in claim ? resolveInstance(claim, fleet) : (wait ?? workload?.instances.get(claim.instance));
  if (!subject || (subject.type === 'instance' && subject.move)) return false;
  switch (claim.type) {
    case 'landing':
      return subject === wait && wait.startAt === undefined && arrange(claim, subject, transaction);
    case 'relocation': {
      const isWanted = subject.type === 'instance' && mustLeave(subject, fleet) && mayRelocate(subject, fleet);
      return isWanted && arrange(claim, subject, transaction);
    }
    case 'reservation':
      return subject === wait && wait.startAt !== undefined
        ? rebook(claim, wait, transaction)
        : reserve(claim, subject, transaction);
    case 'rebalancing':
      return applyRebalancingClaim(claim, transaction);
    case 'step':
      return applyStepClaim(claim, transaction);
    case 'shedding':
      if (subject.type === 'wait' || !mayShed(subject, fleet)) return false;
      shed(subject, transaction);
      return true;
    case 'obstacle':
      if (
        subject === wait &&
        isWaitingBoot(wait) &&
        !wait.obstacle &&
        workload?.entity.definition.startAt !== undefined
      )
        transaction.notifyOwner(claim.workload, { status: 'waiting', instances: wait.instances, reason: claim.reason });
      transaction.putIfChanged(
        subject.type === 'wait' || subject.obstacle
          ? { ...subject, obstacle: claim.reason }
          : { ...subject, obstacle: claim.reason, stuckSince: transaction.time, due: undefined },
      );
      return true;
  }
}

function arrange(claim: ClaimOf<'landing' | 'relocation'>, subject: Consumer, transaction: Transaction): boolean {
  const { fleet } = transaction;
  const placements = claim.type === 'landing' ? claim.placements : [claim.to];
  const arrangement = verifiedArrangement([{ ...taskOf(subject, fleet), placements }], claim, fleet);
  if (!arrangement) return false;
  const { tasks } = arrangement;
  if (checkSpareRoom(tasks, fleet)) return false;
  const movers = tasks.flatMap((task): InstanceEntity[] | InstanceEntity => moverOf(task) ?? []);
  // A restart doesn't wait for the limits on moves, even if members of its group move along.
  const mayStart = (): boolean => mayStartMoves(movers, fleet) && !new MoveBudgets(fleet).holdOn(movers);
  if (movers.length === tasks.length && !mayStart()) return false;
  const previews = tasks.map((task) => previewOf(task, arrangement, fleet));
  if (!tasks.every((task, index) => canAnswer(task, previews[index] as ResultBody, transaction))) return false;
  const causes = tasks.map((task) => causeOfMove(task, fleet));
  applyEvictions(arrangement, transaction);
  for (const [index, task] of tasks.entries()) {
    const preview = previews[index] as ResultBody;
    if (moverOf(task)) startMoveAndNotify(task, { evicts: preview.evicts, cause: causes[index] }, transaction);
    else land(task, preview, transaction);
  }
  return true;
}

/**
 * A waiting boot whose result would be too large is given up. Any other instance keeps waiting, because another host
 * may give a smaller result.
 */
function canAnswer({ consumer }: PlacedTask, preview: ResultBody, transaction: Transaction): boolean {
  const { workload } = consumer as Consumer;
  const reason = transaction.checkResultSize(labelOfWorkload(workload, transaction.fleet), undefined, preview);
  if (reason && consumer && isWaitingBoot(consumer)) {
    transaction.remove(consumer);
    transaction.notifyOwner(workload, { status: 'invalid', reason });
    deleteWorkloadIfEmpty(workload, transaction);
  }
  return !reason;
}

function causeOfMove(task: Task, fleet: Fleet): Cause {
  const mover = moverOf(task);
  const vacating = mover ? providersToVacate(mover, fleet) : [];
  const draining = vacating.find(({ condition }) => condition.status === 'draining');
  if (draining) return { type: 'drain', provider: draining.name };
  return vacating.length > 0 && !mover?.leftBehind ? { type: 'shedding', provider: mover?.host } : { type: 'group' };
}

function land(task: PlacedTask, preview: ResultBody, transaction: Transaction): void {
  const wait = task.consumer as WaitEntity;
  transaction.remove(wait);
  transaction.notifyOwner(wait.workload, applyPlacements(task, preview, wait, transaction));
  completeDrainsOfShares(wait, transaction);
}

function reserve(
  { placements, blockers, tried, expectedStart }: ClaimOf<'reservation'>,
  subject: Consumer,
  transaction: Transaction,
): boolean {
  const { fleet, time } = transaction;
  const isWait = subject.type === 'wait';
  if (placements.length === 0) {
    // A planned move is also cancelled when the plan changes.
    const mayCancel = subject.reservation && !(isWait && isUsableReservation(subject.reservation, subject, fleet));
    if (mayCancel) transaction.put({ ...subject, reservation: undefined });
    return Boolean(mayCancel);
  }
  const places = placements.map(({ instance: _, suppliers, ...place }) => (isWait ? place : { ...place, suppliers }));
  const { guarantor, seniority } = taskOf(subject, fleet).needs.rank;
  // It is ahead of every workload that is created from now on, and behind the earlier reservations.
  const ownSeniority = seniority === LAST_ARRIVAL ? transaction.arrivals + 0.5 : seniority;
  const isStalled =
    seniority !== undefined && expectedStart === undefined && blockers >= (subject.reservation?.blockers ?? Infinity);
  const stalled = (isStalled && (subject.due ?? subject.reservation?.stalled)) || undefined;
  const terms = isWait && { expectedStart, guarantor, seniority: ownSeniority, stalled };
  const reservation = { places, madeAt: time, blockers, tried, ...terms };
  if ((isWait && !subject.due) || !isUsableReservation(reservation, subject, fleet) || !fitsInResult(places))
    return false;
  // A second copy of the claim for a stuck instance would otherwise pass for a planned move, and clear the obstacle.
  const isCopy = canonicalJson({ ...subject.reservation, madeAt: time }) === canonicalJson(reservation);
  if (isCopy && !subject.due) return true;
  const isPlannedMove = !isWait && !(subject.due && blockers > 0);
  transaction.put({ ...subject, ...(isPlannedMove && NOT_STUCK), due: undefined, reservation });
  return true;
}

/** Moves a booking whose room is lost to other hosts or, without placements, tells its owner that it has none. */
function rebook({ placements }: ClaimOf<'reservation'>, wait: WaitEntity, transaction: Transaction): boolean {
  const { fleet, time } = transaction;
  const { workload, instances, reservation } = wait;
  if (reservation ? isUsableReservation(reservation, wait, fleet) : placements.length === 0) return false;
  if (placements.length === 0) {
    const hosts = formatList([...new Set(reservation?.places.map(({ host }) => host))]);
    const message = `the room that was booked on ${hosts} is lost, and no other is free then; Berth keeps looking`;
    const reason: Reason = { code: 'no-capacity', message };
    transaction.put({ ...wait, reservation: undefined, due: true, reason });
    transaction.notifyOwner(workload, { status: 'waiting', instances, reason });
    return true;
  }
  const task = { ...taskOf(wait, fleet), placements };
  if (!bookingFits(task, fleet) || !fitsInResult(placements)) return false;
  transaction.put({ ...bookingOf(task, workload, time), since: wait.since });
  transaction.notifyOwner(workload, { status: 'booked', ...timesOf(task.needs) });
  return true;
}
