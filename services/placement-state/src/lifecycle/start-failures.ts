import { formatCount, formatList, type Reason } from '@berth/api';
import type { InstanceEntity } from '@berth/state';
import { definitionOfInstance, evictedWith, type Workload } from '@berth/state';
import { endedFields } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { recordStops, requeueInstances } from './evictions.ts';
import { releaseInstances } from './instances.ts';
import { completeMove, undoFailedResizes } from './moves.ts';
import { withFailedAttempt } from './retries.ts';

/** An instance that fails this long after it was placed did start, whether or not its agent said so. */
const LONG_RUNNING_MS = 3_600_000;

export function hasRunLong({ state, claimedAt }: InstanceEntity, { time }: Transaction): boolean {
  return state === 'running' && time - claimedAt >= LONG_RUNNING_MS;
}

/** Handles a failure on the instance's current host. The rest of a gang stops with it. */
export function failInstance(instance: InstanceEntity, reason: Reason, transaction: Transaction): void {
  const { fleet } = transaction;
  const { workload, host, move } = instance;
  if (move && !definitionOfInstance(instance, fleet).gang) {
    // A `reason` would say that the move was undone.
    completeMove(instance, 'starting', transaction, { message: instance.lastFailure?.message });
    return;
  }
  const failed = hasRunLong(instance, transaction)
    ? withFailedAttempt({ ...instance, failedAttempts: undefined }, { host, kind: 'run' }, transaction)
    : withFailedAttempt(instance, { host, kind: 'start' }, transaction);
  const hosts = failed.failedAttempts?.flatMap((attempt) => (attempt.kind === 'start' ? attempt.host : [])) ?? [];
  const others = evictedWith(instance, fleet).filter((other) => other !== instance);
  const ended = endedFields([instance, ...others]);
  if (hosts.length < fleet.policy.maxStartAttempts) {
    transaction.notifyOwner(workload, { status: 'waiting', ...ended, reason });
    recordStops(others, transaction);
    requeueInstances([failed, ...others], reason, transaction);
    undoFailedResizes(
      [instance, ...others].filter((each) => each.move),
      transaction,
    );
  } else {
    const message = `${reason.message}; given up after ${formatCount(hosts.length, 'attempt')}, on ${formatList(hosts)}`;
    transaction.notifyOwner(workload, { status: 'released', ...ended, reason: { ...reason, message } });
    releaseInstances(fleet.workload(workload) as Workload, ended.instances ?? [], transaction);
  }
}
