import type { InstanceEntity, InstanceState, Placement } from '@berth/contracts';
import { placementOf } from './requests/standing.ts';
import type { Transaction } from './transaction.ts';

/** Puts an instance on a host, under a new claim. */
export function occupy(
  workload: string,
  placement: Placement,
  state: InstanceState,
  transaction: Transaction,
): Placement {
  const { instance, host, allocations } = placement;
  const entity: InstanceEntity = {
    type: 'instance',
    workload,
    instance,
    claim: transaction.issueClaim(),
    host,
    allocations,
    state,
    claimedAt: transaction.time,
    ...(transaction.fleet.provider(host)?.report?.baremetal && { exclusive: true }),
  };
  transaction.put(entity);
  return placementOf(entity);
}

/** Ends an instance, and its workload with the last one. */
export function retire(instance: InstanceEntity, transaction: Transaction): void {
  transaction.remove(instance);
  vacated(instance, transaction);
  const workload = transaction.fleet.workload(instance.workload);
  if (workload?.instances.size === 0) transaction.remove(workload.entity);
}

/** What follows for a host when a claim has left it, for any reason. */
function vacated({ host, claim }: InstanceEntity, transaction: Transaction): void {
  const { fleet } = transaction;
  const report = fleet.provider(host)?.report;
  if (report?.needsCleaning) transaction.amend(host, { cleaning: claim });
  if (!report?.retired) return;
  const retired = report.retired.filter((name) => fleet.provider(name)?.used.size);
  transaction.ensure({ ...report, retired: retired.length > 0 ? retired : undefined });
}
