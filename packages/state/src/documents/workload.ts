import type { InstanceDocument, WaitDocument, WorkloadDocument } from '@berth/api';
import type { Fleet, Workload } from '../fleet/fleet.ts';
import { pendingBookingOf } from '../fleet/workload.ts';
import type { InstanceEntity, WaitEntity } from '../formats/entities.ts';
import type { FailureHistory } from '../formats/failures.ts';
import { workloadNameOf } from '../formats/keys.ts';
import { byInstanceNumber } from '../model/occupants.ts';

export function statusOf(workload: Workload): WorkloadDocument['status'] {
  const { instances, waits } = workload;
  if (waits.size > 0) return pendingBookingOf(workload)?.reservation ? 'booked' : 'waiting';
  return [...instances.values()].some(({ move }) => move) ? 'moving' : 'placed';
}

export function workloadDocument(workload: Workload): WorkloadDocument {
  const { entity, instances, waits } = workload;
  return {
    workload: workloadNameOf(entity.workload),
    id: entity.id,
    status: statusOf(workload),
    ...entity.definition,
    endsAt: timeText(entity.endsAt),
    instances: [...instances.values()].sort(byInstanceNumber).map(instanceDocument),
    waiting: waits.size > 0 ? [...waits].sort(([a], [b]) => a - b).map(([, wait]) => waitDocument(wait)) : undefined,
  };
}

export function instanceDocument(entity: InstanceEntity): InstanceDocument {
  const { instance, claim, state, host, allocations, startsAfter, move, reservation } = entity;
  const lastFailure = lastFailureDocument(entity.lastFailure);
  const reserved = reservation?.places[0]?.host;
  if (!move) return { instance, claim, state, host, allocations, startsAfter, reserved, lastFailure };
  const destination = {
    claim: move.claim,
    to: move.host,
    allocations: move.allocations,
    startsAfter: move.startsAfter,
  };
  return { instance, claim, state: 'moving', host, allocations, move: destination, lastFailure };
}

export function waitDocument({
  instances,
  since,
  until,
  startAt,
  reason,
  obstacle,
  reservation,
  shares,
  lastFailure,
}: WaitEntity): WaitDocument {
  return {
    instances,
    since: new Date(since).toISOString(),
    until: timeText(until),
    startAt: timeText(startAt),
    expectedStart: timeText(reservation && (startAt ?? reservation.expectedStart)),
    reason,
    obstacle,
    reserved: reservation && [...new Set(reservation.places.map(({ host }) => host))],
    allocations: shares?.allocations,
    lastFailure: lastFailureDocument(lastFailure),
  };
}

function lastFailureDocument(failure: FailureHistory['lastFailure']): InstanceDocument['lastFailure'] {
  return failure && { host: failure.host, time: new Date(failure.at).toISOString(), message: failure.message };
}

export function timeText(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}

/** How messages and documents refer to the workload with this key. */
export function labelOfWorkload(key: string, fleet: Fleet): { workload: string; tenant: string | undefined } {
  return { workload: workloadNameOf(key), tenant: fleet.definitionOf(key)?.tenant };
}
