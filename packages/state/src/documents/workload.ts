import type { InstanceDocument, WaitDocument, WorkloadDocument } from '@berth/api';
import type { Workload } from '../fleet/fleet.ts';
import type { InstanceEntity, WaitEntity } from '../formats/entities.ts';
import { byInstanceNumber } from '../model/occupants.ts';

export function statusOf({ instances, waits }: Workload): WorkloadDocument['status'] {
  if (waits.size > 0) return 'waiting';
  return [...instances.values()].some(({ move }) => move) ? 'moving' : 'placed';
}

export function workloadDocument(workload: Workload): WorkloadDocument {
  const { entity, instances, waits } = workload;
  return {
    workload: entity.workload,
    id: entity.id,
    status: statusOf(workload),
    ...entity.definition,
    instances: [...instances.values()].sort(byInstanceNumber).map(instanceDocument),
    waiting: waits.size > 0 ? [...waits].sort(([a], [b]) => a - b).map(([, wait]) => waitDocument(wait)) : undefined,
  };
}

export function instanceDocument(entity: InstanceEntity): InstanceDocument {
  const { instance, claim, state, host, allocations, startsAfter, move, reservation } = entity;
  if (!move) return { instance, claim, state, host, allocations, startsAfter, reserved: reservation?.places[0]?.host };
  const destination = {
    claim: move.claim,
    to: move.host,
    allocations: move.allocations,
    startsAfter: move.startsAfter,
  };
  return { instance, claim, state: 'moving', host, allocations, move: destination };
}

export function waitDocument({
  instances,
  since,
  until,
  reason,
  obstacle,
  reservation,
  shares,
}: WaitEntity): WaitDocument {
  return {
    instances,
    since: new Date(since).toISOString(),
    until: until === undefined ? undefined : new Date(until).toISOString(),
    reason,
    obstacle,
    reserved: reservation && [...new Set(reservation.places.map(({ host }) => host))],
    allocations: shares?.allocations,
  };
}
