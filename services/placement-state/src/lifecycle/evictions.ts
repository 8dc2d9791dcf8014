import type { Reason } from '@berth/api';
import { groupBy } from '@berth/base';
import {
  byInstanceNumber,
  type ClaimedPlace,
  type Fleet,
  type InstanceEntity,
  type Needs,
  type Place,
  type PlannedEviction,
  type PoolShares,
  type Provider,
  providersOf,
  sharesIn,
  subtractAllocations,
} from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';
import { replaceInstance, replaceWaitInstances } from './instances.ts';
import { completeMove, undoFailedResizes, undoMove } from './moves.ts';
import { endPendingStops, recordPendingStop } from './pending-stops.ts';
import { failureHistoryOf } from './retries.ts';

type SharesOf = (victim: InstanceEntity) => PoolShares | undefined;

/** Takes from the victims the room that the `evictors` need. */
export function preempt(
  evictions: readonly PlannedEviction[],
  evictors: readonly Needs[],
  transaction: Transaction,
): void {
  const groups = new Set(evictors.flatMap(({ memberships }) => memberships.map(({ group }) => group)));
  const priority = Math.max(...evictors.map(({ rank }) => rank.priority));
  const reasonFor = (what: string): Reason => ({
    code: 'preempted',
    message: `its ${what} was needed for a workload of priority ${priority}`,
  });
  const kept = new Map(evictions.flatMap(({ victim, keepsSource, shares }) => (keepsSource ? [] : [[victim, shares]])));
  const staying = evictions.flatMap(({ victim, keepsSource }) => (keepsSource ? victim : []));
  for (const [victim, shares] of kept) recordPendingStop(victim, shares, groups, transaction);
  for (const victim of staying) recordPendingStop(destinationOf(victim), undefined, groups, transaction);
  evict([...kept.keys()], reasonFor('room'), (victim) => kept.get(victim), transaction);
  for (const { workload, instance } of staying) {
    // Undoing one move can undo others with it.
    const current = transaction.fleet.workload(workload)?.instances.get(instance) as InstanceEntity;
    undoMove(current, reasonFor('destination'), transaction);
  }
}

/** What a moving instance holds apart from its source. */
function destinationOf({ type, workload, instance, allocations, move }: InstanceEntity): InstanceEntity {
  const place = move as ClaimedPlace;
  const added = subtractAllocations(place.allocations, allocations);
  return { type, workload, instance, state: 'starting', ...place, allocations: added };
}

export function shed(victim: InstanceEntity, transaction: Transaction): void {
  const kept = survivingShares(victim, transaction.fleet);
  recordPendingStop(victim, kept, new Set(), transaction);
  evict([victim], { code: 'over-capacity', message: `${victim.host} is over capacity` }, () => kept, transaction);
}

/** Turns each victim into a separate wait, and notifies each workload's owner once. */
function evict(victims: readonly InstanceEntity[], reason: Reason, sharesOf: SharesOf, transaction: Transaction): void {
  for (const [workload, own] of groupBy(victims.toSorted(byInstanceNumber), (victim) => victim.workload))
    transaction.notifyOwner(workload, {
      status: 'evicted',
      instances: own.map(({ instance }) => instance),
      reason,
    });
  for (const victim of victims) requeueInstance(victim, reason, transaction, sharesOf);
  undoFailedResizes(victims, transaction);
}

export function requeueInstance(
  victim: InstanceEntity,
  reason: Reason,
  transaction: Transaction,
  sharesOf: SharesOf = (each) => survivingShares(each, transaction.fleet),
): void {
  const { workload, instance } = victim;
  transaction.put({
    type: 'wait',
    workload,
    instances: [instance],
    since: transaction.time,
    reason,
    shares: sharesOf(victim),
    size: victim.size,
    ...failureHistoryOf(victim),
  });
  replaceInstance(victim, undefined, transaction);
}

function survivingShares(place: PoolShares | undefined, fleet: Fleet): PoolShares | undefined {
  return sharesIn(place, (name) => fleet.pools.has(name) && fleet.provider(name)?.condition.status !== 'fenced');
}

/**
 * Evicts the instances of providers that are off. A moving instance keeps an end that uses none of them. `what`
 * completes the reason, after the provider's name.
 */
export function evacuate(providers: readonly Provider[], what: string, transaction: Transaction): void {
  const { fleet } = transaction;
  const names = new Set(providers.map(({ name }) => name));
  const isLost = (place: Place): boolean => [...providersOf(place)].some((name) => names.has(name));
  for (const { name, instances } of providers) {
    const reason: Reason = { code: 'host-down', message: `${name} ${what}` };
    const lost: InstanceEntity[] = [];
    for (const { workload, instance: number } of [...instances]) {
      // Undoing one move can rewrite the other instances of its workload.
      const instance = fleet.workload(workload)?.instances.get(number);
      if (!instance) continue;
      if (!isLost(instance)) undoMove(instance, reason, transaction);
      else if (instance.move && !isLost(instance.move)) completeMove(instance, 'starting', transaction);
      else lost.push(instance);
    }
    // If only a device or a pool is off, the host may still run the instance.
    for (const victim of lost)
      if (victim.move || !names.has(victim.host))
        recordPendingStop(victim, survivingShares(victim, fleet), new Set(), transaction);
    evict(lost, reason, (victim) => survivingShares(victim, fleet), transaction);
    for (const wait of [...fleet.waitsWithShareOf(name)])
      replaceWaitInstances({ ...wait, shares: survivingShares(wait.shares, fleet) }, wait.instances, transaction);
  }
  for (const name of names) endPendingStops(name, () => true, transaction);
}
