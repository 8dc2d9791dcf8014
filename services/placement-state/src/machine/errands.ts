import {
  type ClaimOf,
  type Errand,
  type InstanceEntity,
  jsonBytes,
  LIMITS,
  type Place,
  type WaitEntity,
} from '@berth/contracts';
import {
  anchorOf,
  couldHonour,
  definitionBehind,
  expellersOf,
  mayShed,
  moveFits,
  movesLeftFor,
  type Needs,
  needsOfWait,
  needsToLeave,
  residentsOf,
  Trial,
} from '@berth/fleet';
import { admit, judgeAdmission, previewOf, sighted } from './lifecycle/admission.ts';
import { evict } from './lifecycle/evictions.ts';
import { announceMove } from './lifecycle/moves.ts';
import { endIfEmpty } from './lifecycle/occupancy.ts';
import type { Transaction } from './transaction.ts';

/**
 * Judges what a scheduler proposes of its own accord. The reason for it must still hold, so a repeat, or a late
 * record from a scheduler that has been replaced, does nothing that isn't wanted now.
 */
export function runErrand(errand: Errand, transaction: Transaction): void {
  const { fleet } = transaction;
  if (errand.type === 'relocation' || errand.type === 'shedding') {
    const instance = sighted(errand, fleet);
    if (!instance || instance.move) return;
    if (errand.type === 'relocation') relocate(errand, instance, transaction);
    else shed(instance, transaction);
    return;
  }
  const workload = fleet.workload(errand.workload);
  const wait = workload?.waits.get(errand.instance);
  if (errand.type === 'obstacle') {
    const stuck = wait ?? workload?.instances.get(errand.instance);
    if (stuck) transaction.ensure({ ...stuck, obstacle: errand.reason });
  } else if (workload && wait) {
    const needs = needsOfWait(wait, workload.entity);
    if (errand.type === 'landing') land(errand, wait, needs, transaction);
    else reserve(errand, wait, needs, transaction);
  }
}

function land(landing: ClaimOf<'landing'>, wait: WaitEntity, needs: Needs, transaction: Transaction): void {
  const admission = judgeAdmission(landing, wait.instances, needs, transaction.fleet);
  if (!admission) return;
  const { workload } = wait;
  const reason = transaction.oversized({ workload }, undefined, previewOf(admission));
  // An instance that had a place is not given up, as another host may take less to describe.
  if (reason && !wait.whole) return;
  transaction.remove(wait);
  transaction.tell(workload, reason ? { status: 'invalid', reason } : admit(admission, wait, transaction));
  endIfEmpty(workload, transaction);
}

function reserve(
  { placements, blockers, tried }: ClaimOf<'reservation'>,
  wait: WaitEntity,
  needs: Needs,
  transaction: Transaction,
): void {
  const { fleet, time } = transaction;
  const isSound = (places: readonly Place[]): boolean =>
    places.length === wait.instances.length && places.every((place) => couldHonour(place, needs, fleet));
  if (placements.length === 0) {
    if (wait.reservation && !isSound(wait.reservation.places))
      transaction.put({ ...wait, reservation: undefined });
  } else if (wait.due && isSound(placements) && fitsInResult(placements)) {
    const places = placements.map(({ host, allocations }) => ({ host, allocations }));
    transaction.put({ ...wait, due: undefined, reservation: { places, madeAt: time, blockers, tried } });
  }
}

/** That bounds the ledger's records too: they hold each place at most twice. */
function fitsInResult(places: readonly Place[]): boolean {
  return jsonBytes(places.map(({ allocations }) => allocations)) <= LIMITS.messageBytes;
}

function relocate({ to }: ClaimOf<'relocation'>, instance: InstanceEntity, transaction: Transaction): void {
  const { fleet } = transaction;
  const expellers = expellersOf(instance, fleet);
  if (anchorOf(instance, fleet) || !expellers.some((provider) => movesLeftFor(provider, fleet) > 0)) return;
  const needs = needsToLeave(instance, definitionBehind(instance, fleet));
  if (!fitsInResult([to]) || !Trial.quietly(fleet, (trial) => moveFits(instance, to, needs, trial))) return;
  announceMove(instance, to, needs, transaction);
  // What was said of the others is from before this move became possible.
  for (const other of expellers.flatMap(residentsOf))
    if (other.obstacle) transaction.ensure({ ...other, obstacle: undefined });
}

function shed(instance: InstanceEntity, transaction: Transaction): void {
  if (!mayShed(instance, transaction.fleet)) return;
  evict([instance], { code: 'over-capacity', message: `${instance.host} is over capacity` }, transaction);
}
