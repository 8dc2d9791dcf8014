import type { Reason } from '@berth/api';
import { groupBy } from '@berth/base';
import { byInstanceNumber, type InstanceEntity, type Place, type Provider, providersOf } from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';
import { replaceInstance } from './instances.ts';
import { completeMove, undoMove } from './moves.ts';
import { failureHistoryOf } from './retries.ts';

/** Turns each victim into a separate wait, and notifies each workload's owner once. */
export function evict(victims: readonly InstanceEntity[], reason: Reason, transaction: Transaction): void {
  for (const [workload, own] of groupBy(victims.toSorted(byInstanceNumber), (victim) => victim.workload))
    transaction.notifyOwner(workload, {
      status: 'evicted',
      instances: own.map(({ instance }) => instance),
      reason,
    });
  for (const victim of victims) requeueInstance(victim, reason, transaction);
}

export function requeueInstance(victim: InstanceEntity, reason: Reason, transaction: Transaction): void {
  const { workload, instance } = victim;
  transaction.put({
    type: 'wait',
    workload,
    instances: [instance],
    since: transaction.time,
    reason,
    ...failureHistoryOf(victim),
  });
  replaceInstance(victim, undefined, transaction);
}

/**
 * Evicts the instances of providers that are off. A moving instance keeps an end that uses none of them. `what` completes
 * the reason, after the provider's name.
 */
export function evacuate(providers: readonly Provider[], what: string, transaction: Transaction): void {
  const names = new Set(providers.map(({ name }) => name));
  const isLost = (place: Place): boolean => [...providersOf(place)].some((name) => names.has(name));
  for (const { name, instances } of providers) {
    const reason: Reason = { code: 'host-down', message: `${name} ${what}` };
    const lost: InstanceEntity[] = [];
    for (const { workload, instance: number } of [...instances]) {
      // Undoing one move can rewrite the other instances of its workload.
      const instance = transaction.fleet.workload(workload)?.instances.get(number);
      if (!instance) continue;
      if (!isLost(instance)) undoMove(instance, reason, transaction);
      else if (instance.move && !isLost(instance.move)) completeMove(instance, 'starting', transaction);
      else lost.push(instance);
    }
    evict(lost, reason, transaction);
  }
}
