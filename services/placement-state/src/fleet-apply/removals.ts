// What a `fleet.apply` may remove: only what its owner made, and nothing that is in use.
import { formatCount, formatList, isHeldStep } from '@berth/api';
import type { Steps } from '@berth/base';
import { type ConditionEntity, type Fleet, isInUse, requestedNames, workloadNameOf } from '@berth/state';

/** A workload that selects each aggregate, and one of each tenant. */
export interface WorkloadUses {
  readonly aggregates: Map<string, string>;
  readonly tenants: Map<string, string>;
}

export function* findWorkloadUses(fleet: Fleet): Steps<WorkloadUses> {
  const uses: WorkloadUses = { aggregates: new Map(), tenants: new Map() };
  for (const { entity } of fleet.workloads()) {
    const { aggregates, tenant } = entity.definition;
    const name = workloadNameOf(entity.workload);
    for (const each of [...requestedNames(aggregates), ...(aggregates?.forbid ?? [])]) uses.aggregates.set(each, name);
    if (tenant !== undefined) uses.tenants.set(tenant, name);
    yield;
  }
  return uses;
}

export function whyMaintenanceHolds({ maintenance }: ConditionEntity): string | undefined {
  return isHeldStep(maintenance?.step) ? '"berth maintain" has not finished with it' : undefined;
}

export function whyProviderIsInUse(name: string, fleet: Fleet): string | undefined {
  const tree = fleet.provider(name)?.tree;
  if (!tree) return undefined;
  const { occupants, condition } = tree.root;
  if (isInUse(tree)) return `it holds ${occupants > 0 ? formatCount(occupants, 'instance') : 'allocations'}`;
  if (tree.providers.some(({ reservations }) => reservations.size > 0)) return 'room on it is reserved or booked';
  return condition.stopping?.length ? 'an evicted instance may still run on it' : whyMaintenanceHolds(condition);
}

export function whyAggregateIsInUse(name: string, uses: WorkloadUses, fleet: Fleet): string | undefined {
  const workload = uses.aggregates.get(name);
  if (workload !== undefined) return `workload ${workload} selects it`;
  const { pools = [], members, rules } = fleet.aggregates.get(name) ?? {};
  const reserved = rules?.tenants && [...(members ?? [])].find(({ occupants }) => occupants > 0);
  if (reserved) return `it reserves ${reserved.name} for the tenants that run there`;
  for (const pool of pools)
    for (const { host } of pool.instances) {
      const root = fleet.provider(host);
      if (root && members?.has(root)) return `an instance on ${host} has a share of its pool ${pool.name}`;
    }
  return undefined;
}

export function whyTenantIsInUse(name: string, uses: WorkloadUses, { tenants }: Fleet): string | undefined {
  const workload = uses.tenants.get(name);
  if (workload !== undefined) return `it has the workload ${workload}`;
  const children = Array.from(tenants.find(name)?.children ?? [], (child) => child.name as string).sort();
  return children.length > 0 ? `it is the parent of ${formatList(children)}` : undefined;
}
