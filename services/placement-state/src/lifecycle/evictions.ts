import type { Reason } from '@berth/api';
import { groupBy } from '@berth/base';
import {
  byInstanceNumber,
  type Fleet,
  type InstanceEntity,
  type Needs,
  type Place,
  type PoolShares,
  type Provider,
  providersOf,
  sharesIn,
  sharesOfVictims,
} from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';
import { replaceInstance, replaceWaitInstances } from './instances.ts';
import { completeMove, undoFailedResizes, undoMove } from './moves.ts';
import { endPendingStops, recordPendingStop } from './pending-stops.ts';
import { failureHistoryOf } from './retries.ts';

type SharesOf = (victim: InstanceEntity) => PoolShares | undefined;

/** Evicts the victims to make room for the `evictors`. Each keeps the pool shares that `fits` doesn't need gone. */
export function preempt(
  victims: readonly InstanceEntity[],
  evictors: readonly Needs[],
  fits: () => boolean,
  transaction: Transaction,
): void {
  const kept = sharesOfVictims(victims, transaction.fleet, fits);
  const groups = new Set(evictors.flatMap(({ memberships }) => memberships.map(({ group }) => group)));
  const priority = Math.max(...evictors.map(({ rank }) => rank.priority));
  const message = `its room was needed for a workload of priority ${priority}`;
  for (const victim of victims) recordPendingStop(victim, kept.get(victim), groups, transaction);
  evict(victims, { code: 'preempted', message }, (victim) => kept.get(victim), transaction);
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
 * Evicts the instances of providers that are off. A moving instance keeps an end that uses none of them. `what` completes
 * the reason, after the provider's name.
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
