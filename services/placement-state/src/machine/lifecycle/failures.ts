import { counted, type InstanceEntity, listed, type Reason } from '@berth/contracts';
import type { Transaction } from '../transaction.ts';
import { unseat } from './evictions.ts';
import { completeMove } from './moves.ts';
import { retire } from './occupancy.ts';

/** The instance's present host could not start it. */
export function failStart(instance: InstanceEntity, reason: Reason, transaction: Transaction): void {
  const { workload, host, move } = instance;
  const failedOn = [...(instance.failedOn ?? []), host];
  const instances = [instance.instance];
  if (move) {
    completeMove(instance, 'starting', transaction);
  } else if (failedOn.length < transaction.fleet.policy.maxStartAttempts) {
    transaction.tell(workload, { status: 'waiting', instances, reason });
    unseat({ ...instance, failedOn }, reason, transaction);
  } else {
    const message = `${reason.message}; given up after ${counted(failedOn.length, 'attempt')}, on ${listed(failedOn)}`;
    transaction.tell(workload, { status: 'released', instances, reason: { ...reason, message } });
    retire(instance, transaction);
  }
}

/** Workloads are counted, not instances, so that one bad image can't take the whole fleet out of service. */
export function blameHost(host: string, workload: string, transaction: Transaction): void {
  const { policy } = transaction.fleet;
  const { failures = [], setAsideAt } = transaction.fleet.provider(host)?.condition ?? {};
  if (setAsideAt !== undefined || failures.includes(workload)) return;
  const isTooMany = failures.length + 1 >= policy.maxHostFailures;
  transaction.amend(host, {
    failures: [...failures, workload],
    setAsideAt: isTooMany ? transaction.time : undefined,
  });
}

export function pardonHost(host: string, transaction: Transaction): void {
  transaction.amend(host, { failures: undefined, setAsideAt: undefined });
}

/** A start that succeeds ends a run of failures, but not a spell aside. */
export function creditHost(host: string, transaction: Transaction): void {
  const { failures, setAsideAt } = transaction.fleet.provider(host)?.condition ?? {};
  if (failures && setAsideAt === undefined) pardonHost(host, transaction);
}
