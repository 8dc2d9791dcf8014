import type { Placement } from '@berth/api';
import {
  type ClaimedPlace,
  type FailureHistory,
  type InstanceEntity,
  type InstanceState,
  instanceNumbersOf,
  type Needs,
  type Proposal,
  partAllocationsOf,
  placeOf,
  providersOf,
  type WaitEntity,
  type Workload,
  withoutUnusedProviders,
} from '@berth/state';
import { placementOf } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { completeDrainIfEmpty } from './drains.ts';
import { stopsBefore } from './pending-stops.ts';

/** Issues a new claim id for the proposed place, which includes the pool shares that the instance keeps. */
export function assignClaimId(proposal: Proposal, needs: Needs | undefined, transaction: Transaction): ClaimedPlace {
  const { host, allocations } = needs?.shares ? placeOf(proposal, needs) : proposal;
  return {
    claim: transaction.nextClaimId(),
    host,
    allocations,
    claimedAt: transaction.time,
    forParts: needs && partAllocationsOf(proposal, needs),
    exclusive: transaction.fleet.provider(host)?.report?.baremetal ? true : undefined,
    startsAfter: needs && stopsBefore({ ...proposal, allocations }, needs, transaction.fleet),
  };
}

export function createInstance(
  {
    workload,
    instance,
    failedOn,
    failedAttempts,
    lastFailure,
    size,
  }: Pick<InstanceEntity, 'workload' | 'instance' | 'size'> & FailureHistory,
  place: ClaimedPlace,
  state: InstanceState,
  transaction: Transaction,
): Placement {
  // The fields are listed because V8 stores those of a spread outside the object, which takes more memory.
  const { claim, host, allocations, claimedAt, forParts, exclusive, startsAfter } = place;
  const entity: InstanceEntity = {
    type: 'instance',
    workload,
    instance,
    claim,
    host,
    allocations,
    claimedAt,
    forParts,
    exclusive,
    state,
    failedOn,
  };
  const hasMore = failedAttempts || lastFailure || startsAfter || size;
  const complete = hasMore ? { ...entity, failedAttempts, lastFailure, startsAfter, size } : entity;
  transaction.put(complete);
  return placementOf(complete);
}

/** Sets the workload's `count` to the number of instances that it has left, or deletes it if there are none. */
function updateCount(name: string, transaction: Transaction): void {
  deleteWorkloadIfEmpty(name, transaction);
  const workload = transaction.fleet.workload(name);
  if (!workload) return;
  const { entity } = workload;
  const { count: before = 1 } = entity.definition;
  const count = instanceNumbersOf(workload).length;
  if (count !== before)
    transaction.updateDefinition(
      { ...entity, requestedCount: entity.requestedCount ?? before },
      { ...entity.definition, count },
    );
}

export function deleteWorkloadIfEmpty(name: string, transaction: Transaction): void {
  const workload = transaction.fleet.workload(name);
  if (workload && workload.instances.size + workload.waits.size === 0) transaction.remove(workload.entity);
}

/**
 * Every change that frees an allocation must go through here. It marks nodes for cleaning, drops retired children that
 * are now unused, and completes drains.
 */
export function replaceInstance(
  before: InstanceEntity,
  after: InstanceEntity | undefined,
  transaction: Transaction,
): void {
  if (after) transaction.putIfChanged(after);
  else transaction.remove(before);
  for (const place of before.move ? [before, before.move] : [before]) {
    const isKept = place.claim === after?.claim || place.claim === after?.move?.claim;
    const report = transaction.fleet.provider(place.host)?.report;
    if (!isKept && report?.needsCleaning) transaction.patchCondition(place.host, { cleaning: place.claim });
    if (report?.retired || report?.formerProviders)
      transaction.putIfChanged(withoutUnusedProviders(report, (name) => transaction.fleet.provider(name)));
    for (const name of providersOf(place)) completeDrainIfEmpty(name, transaction);
  }
}

/** Changes a wait's instances or size. Its reservation and obstacle no longer apply, but a booking keeps its room. */
export function replaceWaitInstances(wait: WaitEntity, instances: readonly number[], transaction: Transaction): void {
  transaction.remove(wait);
  if (instances.length === 0) {
    completeDrainsOfShares(wait, transaction);
    return;
  }
  if (wait.startAt !== undefined && wait.reservation) {
    const places = wait.reservation.places.slice(0, instances.length);
    transaction.put({ ...wait, instances, reservation: { ...wait.reservation, places } });
    return;
  }
  const due = wait.reservation ? true : wait.due;
  transaction.put({ ...wait, instances, due, reservation: undefined, obstacle: undefined });
}

/** Call it after a wait has given up its pool shares. */
export function completeDrainsOfShares({ shares }: WaitEntity, transaction: Transaction): void {
  for (const pool of Object.keys(shares?.allocations ?? {})) completeDrainIfEmpty(pool, transaction);
}

/** Releases these instances, placed or waiting, and deletes the workload if none is left. */
export function releaseInstances(workload: Workload, numbers: readonly number[], transaction: Transaction): void {
  const name = workload.entity.workload;
  const ending = new Set(numbers);
  for (const wait of [...workload.waits.values()]) {
    const left = wait.instances.filter((number) => !ending.has(number));
    if (left.length < wait.instances.length) replaceWaitInstances(wait, left, transaction);
  }
  for (const number of numbers) {
    const instance = workload.instances.get(number);
    if (instance) replaceInstance(instance, undefined, transaction);
  }
  if (numbers.length > 0) updateCount(name, transaction);
}
