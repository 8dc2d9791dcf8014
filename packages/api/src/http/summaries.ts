import type { RebalanceProgress } from '../messages/rebalance.ts';
import type { ReportOf } from '../messages/reports.ts';
import type { Move } from '../messages/results.ts';
import { formatCount } from '../messages/text.ts';
import type { StatusDocument } from './cell-documents.ts';
import type { ProviderDocument, ProviderNodeDocument, WorkloadDocument } from './documents.ts';

/** A host is shown in the first of these states that applies to it. */
export const HOST_STATES = ['fenced', 'down', 'draining', 'disabled', 'maintenance', 'overCapacity', 'ready'] as const;
export type HostState = (typeof HOST_STATES)[number];

export interface Usage {
  readonly used: number;
  readonly capacity: number;
}

export type StartReport = ReportOf<'instance.started'>;

type Condition = Pick<ProviderDocument, 'status' | 'down' | 'available' | 'setAside' | 'overCapacity'>;

/** A host that is set aside after failed starts is shown as in maintenance. */
export function hostStateOf({ status, down, available, setAside, overCapacity }: Condition): HostState {
  if (down && status !== 'fenced') return 'down';
  if (status !== 'enabled') return status;
  if (!available || setAside) return 'maintenance';
  return overCapacity ? 'overCapacity' : 'ready';
}

export function describeEvacuationPause({ hosts, down }: NonNullable<StatusDocument['evacuationPaused']>): string {
  return `${down} of ${hosts} hosts are down, so the network is the likelier cause`;
}

/** Such as "2 of 5 moves done, 1 moving, 2 pending". */
export function describeProgress({ total, done, ...others }: RebalanceProgress): string {
  const rest = Object.entries(others).flatMap(([state, count]) => (count > 0 ? `${count} ${state}` : []));
  return [`${done} of ${formatCount(total, 'move')} done`, ...rest].join(', ');
}

/** Usage and capacity by resource class, summed over these providers and their descendants. */
export function totalUsage(providers: readonly ProviderNodeDocument[]): Map<string, Usage> {
  const totals = new Map<string, Usage>();
  const add = ({ inventory, children }: ProviderNodeDocument): void => {
    for (const [resourceClass, stock] of Object.entries(inventory)) {
      const { used = 0, capacity = 0 } = totals.get(resourceClass) ?? {};
      totals.set(resourceClass, { used: used + stock.used, capacity: capacity + stock.capacity });
    }
    children.forEach(add);
  };
  providers.forEach(add);
  return totals;
}

/** The report with which the agent of its destination completes a move. */
export function startReportOf({ workload, tenant, instance, to, claim }: Omit<Move, 'allocations'>): StartReport {
  return { type: 'instance.started', provider: to, workload, tenant, instance, claim };
}

/** The reports that agents would send once every starting or moving instance is running. */
export function startReports(workloads: readonly WorkloadDocument[]): StartReport[] {
  return workloads.flatMap(({ workload, tenant, instances }) =>
    instances
      .filter(({ state }) => state !== 'running')
      .map(({ instance, host, claim, move }) => ({
        type: 'instance.started',
        provider: move?.to ?? host,
        workload,
        tenant,
        instance,
        claim: move?.claim ?? claim,
      })),
  );
}
