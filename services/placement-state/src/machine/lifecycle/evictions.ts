import { groupBy } from '@berth/collections';
import type { InstanceEntity, Reason } from '@berth/contracts';
import { byNumber, type Provider, restsOn } from '@berth/fleet';
import type { Transaction } from '../transaction.ts';
import { completeMove, undoMove } from './moves.ts';
import { replace } from './occupancy.ts';

/** Takes their places away. Each then waits on its own, and each workload is told once. */
export function evict(victims: readonly InstanceEntity[], reason: Reason, transaction: Transaction): void {
  for (const [workload, own] of groupBy(victims.toSorted(byNumber), (victim) => victim.workload))
    transaction.tell(workload, { status: 'evicted', instances: own.map(({ instance }) => instance), reason });
  for (const victim of victims) unseat(victim, reason, transaction);
}

export function unseat(victim: InstanceEntity, reason: Reason, transaction: Transaction): void {
  const { workload, instance, failedOn } = victim;
  transaction.put({
    type: 'wait',
    workload,
    instances: [instance],
    since: transaction.time,
    reason,
    failedOn,
  });
  replace(victim, undefined, transaction);
}

/** For a provider that is off. An instance on the move keeps the end that doesn't rest on it. */
export function evacuate({ name, instances }: Provider, message: string, transaction: Transaction): void {
  const reason: Reason = { code: 'host-down', message };
  const lost: InstanceEntity[] = [];
  for (const { workload, instance: number } of [...instances]) {
    // Undoing one move can rewrite the other instances of its workload.
    const instance = transaction.fleet.workload(workload)?.instances.get(number);
    if (!instance) continue;
    if (!restsOn(instance, name)) undoMove(instance, reason, transaction);
    else if (instance.move && !restsOn(instance.move, name)) completeMove(instance, 'starting', transaction);
    else lost.push(instance);
  }
  evict(lost, reason, transaction);
}
