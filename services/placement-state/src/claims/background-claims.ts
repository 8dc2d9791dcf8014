import { jsonBytes, LIMITS } from '@berth/api';
import {
  type BackgroundClaim,
  type ClaimOf,
  couldFitOnceVacated,
  definitionOfInstance,
  type InstanceEntity,
  instancesOn,
  mayShed,
  moveFits,
  type Needs,
  needsOfRelocation,
  needsOfWait,
  type Place,
  providersToVacate,
  remainingMoves,
  TentativeChanges,
  unmovableReason,
  type WaitEntity,
} from '@berth/state';
import { evict } from '../lifecycle/evictions.ts';
import { deleteWorkloadIfEmpty } from '../lifecycle/instances.ts';
import { startMoveAndNotify } from '../lifecycle/moves.ts';
import { applyPlacements, previewOf, resolveInstance, verifiedPlacements } from '../lifecycle/placement.ts';
import type { Transaction } from '../transaction/transaction.ts';

/**
 * Checks and applies a claim that no request asked for. Its cause must still hold, so a duplicate, or a late claim from
 * a scheduler that has been replaced, can't do anything that is no longer wanted.
 */
export function applyBackgroundClaim(claim: BackgroundClaim, transaction: Transaction): void {
  const { fleet } = transaction;
  if (claim.type === 'relocation' || claim.type === 'shedding') {
    const instance = resolveInstance(claim, fleet);
    if (!instance || instance.move) return;
    if (claim.type === 'relocation') relocate(claim, instance, transaction);
    else shed(instance, transaction);
    return;
  }
  const workload = fleet.workload(claim.workload);
  const wait = workload?.waits.get(claim.instance);
  if (claim.type === 'obstacle') {
    const stuck = wait ?? workload?.instances.get(claim.instance);
    if (stuck) transaction.putIfChanged({ ...stuck, obstacle: claim.reason });
  } else if (workload && wait) {
    const needs = needsOfWait(wait, workload.entity);
    if (claim.type === 'landing') placeWait(claim, wait, needs, transaction);
    else reserve(claim, wait, needs, transaction);
  }
}

function placeWait(claim: ClaimOf<'landing'>, wait: WaitEntity, needs: Needs, transaction: Transaction): void {
  const placement = verifiedPlacements(claim, wait.instances, needs, transaction.fleet);
  if (!placement) return;
  const { workload } = wait;
  const reason = transaction.checkResultSize({ workload }, undefined, previewOf(placement));
  // An evicted instance keeps waiting, because a placement on another host may give a smaller result.
  if (reason && !wait.whole) return;
  transaction.remove(wait);
  transaction.notifyOwner(
    workload,
    reason ? { status: 'invalid', reason } : applyPlacements(placement, wait, transaction),
  );
  deleteWorkloadIfEmpty(workload, transaction);
}

function reserve(
  { placements, blockers, tried }: ClaimOf<'reservation'>,
  wait: WaitEntity,
  needs: Needs,
  transaction: Transaction,
): void {
  const { fleet, time } = transaction;
  const isUsable = (places: readonly Place[]): boolean =>
    places.length === wait.instances.length && places.every((place) => couldFitOnceVacated(place, needs, fleet));
  if (placements.length === 0) {
    if (wait.reservation && !isUsable(wait.reservation.places)) transaction.put({ ...wait, reservation: undefined });
  } else if (wait.due && isUsable(placements) && fitsInResult(placements)) {
    const places = placements.map(({ host, allocations }) => ({ host, allocations }));
    transaction.put({ ...wait, due: undefined, reservation: { places, madeAt: time, blockers, tried } });
  }
}

/** The limit on a result bounds the ledger's records too, as they hold at most two places for an instance. */
function fitsInResult(places: readonly Place[]): boolean {
  return jsonBytes(places.map(({ allocations }) => allocations)) <= LIMITS.messageBytes;
}

function relocate({ to }: ClaimOf<'relocation'>, instance: InstanceEntity, transaction: Transaction): void {
  const { fleet } = transaction;
  const vacating = providersToVacate(instance, fleet);
  if (unmovableReason(instance, fleet) || !vacating.some((provider) => remainingMoves(provider, fleet) > 0)) return;
  const needs = needsOfRelocation(instance, definitionOfInstance(instance, fleet));
  if (
    !fitsInResult([to]) ||
    !TentativeChanges.whatIfUntracked(fleet, (tentative) => moveFits(instance, to, needs, tentative))
  )
    return;
  startMoveAndNotify(instance, to, needs, transaction);
  // The obstacles of the other instances were recorded before this move became possible, so they may be outdated.
  for (const other of vacating.flatMap(instancesOn))
    if (other.obstacle) transaction.putIfChanged({ ...other, obstacle: undefined });
}

function shed(instance: InstanceEntity, transaction: Transaction): void {
  if (!mayShed(instance, transaction.fleet)) return;
  evict([instance], { code: 'over-capacity', message: `${instance.host} is over capacity` }, transaction);
}
