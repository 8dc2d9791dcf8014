import type { Reason } from '@berth/api';
import { groupBy } from '@berth/base';
import { byInstanceNumber, type InstanceEntity, type Provider, usesProvider } from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';
import { replaceInstance } from './instances.ts';
import { completeMove, undoMove } from './moves.ts';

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
  const { workload, instance, failedOn } = victim;
  transaction.put({
    type: 'wait',
    workload,
    instances: [instance],
    since: transaction.time,
    reason,
    failedOn,
  });
  replaceInstance(victim, undefined, transaction);
}

/** Evicts the instances of a provider that is off. A moving instance keeps whichever end does not use that provider. */
export function evacuate({ name, instances }: Provider, message: string, transaction: Transaction): void {
  const reason: Reason = { code: 'host-down', message };
  const lost: InstanceEntity[] = [];
  for (const { workload, instance: number } of [...instances]) {
    // Undoing one move can rewrite the other instances of its workload.
    const instance = transaction.fleet.workload(workload)?.instances.get(number);
    if (!instance) continue;
    if (!usesProvider(instance, name)) undoMove(instance, reason, transaction);
    else if (instance.move && !usesProvider(instance.move, name)) completeMove(instance, 'starting', transaction);
    else lost.push(instance);
  }
  evict(lost, reason, transaction);
}
