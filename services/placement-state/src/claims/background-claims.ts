import { canonicalJson, type ResultBody } from '@berth/api';
import {
  type BackgroundClaim,
  type ClaimOf,
  type Consumer,
  type InstanceEntity,
  isUsableReservation,
  isWaitingBoot,
  mayRelocate,
  mayShed,
  mayStartMoves,
  moverOf,
  mustLeave,
  type PlacedTask,
  taskOf,
  type WaitEntity,
} from '@berth/state';
import { fitsInResult, resolveInstance, verifiedArrangement } from '../lifecycle/arrangements.ts';
import { shed } from '../lifecycle/evictions.ts';
import { completeDrainsOfShares, deleteWorkloadIfEmpty } from '../lifecycle/instances.ts';
import { NOT_STUCK, startMoveAndNotify } from '../lifecycle/moves.ts';
import { applyEvictions, applyPlacements, previewOf } from '../lifecycle/placement.ts';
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
      return subject === wait && arrange(claim, subject, transaction);
    case 'relocation': {
      const isWanted = subject.type === 'instance' && mustLeave(subject, fleet) && mayRelocate(subject, fleet);
      return isWanted && arrange(claim, subject, transaction);
    }
    case 'reservation':
      return reserve(claim, subject, transaction);
    case 'shedding':
      if (subject.type === 'wait' || !mayShed(subject, fleet)) return false;
      shed(subject, transaction);
      return true;
    case 'obstacle':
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
  const movers = tasks.flatMap((task): InstanceEntity[] | InstanceEntity => moverOf(task) ?? []);
  // A restart doesn't wait for the limit on moves, even if members of its group move along.
  if (movers.length === tasks.length && !mayStartMoves(movers, fleet)) return false;
  const previews = tasks.map((task) => previewOf(task, arrangement, fleet));
  if (!tasks.every((task, index) => canAnswer(task, previews[index] as ResultBody, transaction))) return false;
  applyEvictions(arrangement, transaction);
  for (const [index, task] of tasks.entries()) apply(task, previews[index] as ResultBody, transaction);
  return true;
}

/**
 * A waiting boot whose result would be too large is given up. Any other instance keeps waiting, because another host
 * may give a smaller result.
 */
function canAnswer({ consumer }: PlacedTask, preview: ResultBody, transaction: Transaction): boolean {
  const { workload } = consumer as Consumer;
  const reason = transaction.checkResultSize({ workload }, undefined, preview);
  if (reason && consumer && isWaitingBoot(consumer)) {
    transaction.remove(consumer);
    transaction.notifyOwner(workload, { status: 'invalid', reason });
    deleteWorkloadIfEmpty(workload, transaction);
  }
  return !reason;
}

function apply(task: PlacedTask, preview: ResultBody, transaction: Transaction): void {
  if (moverOf(task)) {
    startMoveAndNotify(task, preview.evicts, transaction);
    return;
  }
  const wait = task.consumer as WaitEntity;
  transaction.remove(wait);
  transaction.notifyOwner(wait.workload, applyPlacements(task, preview, wait, transaction));
  completeDrainsOfShares(wait, transaction);
}

function reserve(
  { placements, blockers, tried }: ClaimOf<'reservation'>,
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
  const reservation = { places, madeAt: time, blockers, tried };
  if ((isWait && !subject.due) || !isUsableReservation(reservation, subject, fleet) || !fitsInResult(places))
    return false;
  // A second copy of the claim for a stuck instance would otherwise pass for a planned move, and clear the obstacle.
  const isCopy = canonicalJson({ ...subject.reservation, madeAt: time }) === canonicalJson(reservation);
  if (isCopy && !subject.due) return true;
  const isPlannedMove = !isWait && !(subject.due && blockers > 0);
  transaction.put({ ...subject, ...(isPlannedMove && NOT_STUCK), due: undefined, reservation });
  return true;
}
