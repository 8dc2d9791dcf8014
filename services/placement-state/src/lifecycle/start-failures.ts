import { formatCount, formatList, type Reason } from '@berth/api';
import type { InstanceEntity } from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';
import { requeueInstance } from './evictions.ts';
import { deleteInstance } from './instances.ts';
import { completeMove } from './moves.ts';

/** Handles a failed start on the instance's current host. */
export function failStart(instance: InstanceEntity, reason: Reason, transaction: Transaction): void {
  const { workload, host, move } = instance;
  const failedOn = [...(instance.failedOn ?? []), host];
  const instances = [instance.instance];
  if (move) {
    completeMove(instance, 'starting', transaction);
  } else if (failedOn.length < transaction.fleet.policy.maxStartAttempts) {
    transaction.notifyOwner(workload, { status: 'waiting', instances, reason });
    requeueInstance({ ...instance, failedOn }, reason, transaction);
  } else {
    const message = `${reason.message}; given up after ${formatCount(failedOn.length, 'attempt')}, on ${formatList(failedOn)}`;
    transaction.notifyOwner(workload, { status: 'released', instances, reason: { ...reason, message } });
    deleteInstance(instance, transaction);
  }
}

/** Counts workloads rather than instances, so that one bad image can't take the whole fleet out of service. */
export function recordHostFailure(host: string, workload: string, transaction: Transaction): void {
  const { policy } = transaction.fleet;
  const { failures = [], setAsideAt } = transaction.fleet.provider(host)?.condition ?? {};
  if (setAsideAt !== undefined || failures.includes(workload)) return;
  const isTooMany = failures.length + 1 >= policy.maxHostFailures;
  transaction.patchCondition(host, {
    failures: [...failures, workload],
    setAsideAt: isTooMany ? transaction.time : undefined,
  });
}

export function clearHostFailures(host: string, transaction: Transaction): void {
  transaction.patchCondition(host, { failures: undefined, setAsideAt: undefined });
}

/** A successful start resets the count of failures, but a host that is already set aside stays so. */
export function recordHostSuccess(host: string, transaction: Transaction): void {
  const { failures, setAsideAt } = transaction.fleet.provider(host)?.condition ?? {};
  if (failures && setAsideAt === undefined) clearHostFailures(host, transaction);
}
