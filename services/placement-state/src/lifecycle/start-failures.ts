import { formatCount, formatList, type Reason } from '@berth/api';
import type { InstanceEntity } from '@berth/state';
import type { Transaction } from '../transaction/transaction.ts';
import { requeueInstance } from './evictions.ts';
import { deleteInstance } from './instances.ts';
import { completeMove } from './moves.ts';
import { withFailedAttempt } from './retries.ts';

/** An instance that fails this long after it was placed did start, whether or not its agent said so. */
const LONG_RUNNING_MS = 3_600_000;

export function hasRunLong({ state, claimedAt }: InstanceEntity, { time }: Transaction): boolean {
  return state === 'running' && time - claimedAt >= LONG_RUNNING_MS;
}

/** Handles a failure on the instance's current host. */
export function failInstance(instance: InstanceEntity, reason: Reason, transaction: Transaction): void {
  const { workload, host, move } = instance;
  if (move) {
    completeMove(instance, 'starting', transaction);
    return;
  }
  const failed = hasRunLong(instance, transaction)
    ? withFailedAttempt({ ...instance, failedAttempts: undefined }, { host, kind: 'run' }, transaction)
    : withFailedAttempt(instance, { host, kind: 'start' }, transaction);
  const hosts = failed.failedAttempts?.flatMap((attempt) => (attempt.kind === 'start' ? attempt.host : [])) ?? [];
  const instances = [instance.instance];
  if (hosts.length < transaction.fleet.policy.maxStartAttempts) {
    transaction.notifyOwner(workload, { status: 'waiting', instances, reason });
    requeueInstance(failed, reason, transaction);
  } else {
    const message = `${reason.message}; given up after ${formatCount(hosts.length, 'attempt')}, on ${formatList(hosts)}`;
    transaction.notifyOwner(workload, { status: 'released', instances, reason: { ...reason, message } });
    deleteInstance(instance, transaction);
  }
}
