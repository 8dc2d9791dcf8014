import type {
  AggregateDocument,
  AggregateFilters,
  CapabilityDocument,
  CapabilityFilters,
  ProviderFilters,
  WaitEntity,
  WaitingDocument,
  WaitingFilters,
  WorkloadEntity,
  WorkloadFilters,
} from '@berth/contracts';
import {
  type Aggregate,
  type Fleet,
  type Rank,
  rankOf,
  statusOf,
  type Tree,
  type Workload,
  waitDocument,
} from '@berth/fleet';
import { commonestFirst } from './overview.ts';

/** One place in the queue. */
interface Waiter {
  readonly wait: WaitEntity;
  readonly entity: WorkloadEntity;
  readonly rank: Rank;
}

export function rootsMatching(filters: ProviderFilters, fleet: Fleet): Tree[] {
  return [...fleet.hosts.values(), ...fleet.pools.values()].filter(
    ({ name, root, topology, providers }) =>
      meets(filters.zone, (zone) => topology.get('zone') === zone) &&
      meets(filters.rack, (rack) => topology.get('rack') === rack) &&
      meets(filters.status, (status) => (root.condition.status ?? 'enabled') === status) &&
      meets(filters.down, (down) => (root.condition.down ?? false) === down) &&
      meets(filters.aggregate, (wanted) =>
        providers.some((each) => fleet.aggregates.get(wanted)?.members.has(each)),
      ) &&
      meets(filters.capability, (wanted) => providers.some(({ capabilities }) => capabilities.has(wanted))) &&
      meets(filters.class, (wanted) => providers.some(({ supplies }) => supplies.has(wanted))) &&
      isFound(name, filters.search),
  );
}

export function workloadsMatching(filters: WorkloadFilters, fleet: Fleet): Workload[] {
  const candidates = filters.host === undefined ? [...fleet.workloads()] : workloadsOn(filters.host, fleet);
  return candidates.filter((workload) => {
    const { definition, workload: name } = workload.entity;
    return (
      meets(filters.status, (status) => statusOf(workload) === status) &&
      meets(filters.tenant, (tenant) => definition.tenant === tenant) &&
      meets(filters.group, (group) => definition.groups?.some((rule) => rule.name === group)) &&
      isFound(name, filters.search)
    );
  });
}

export function waitsMatching(filters: WaitingFilters, fleet: Fleet): Waiter[] {
  return workloadsMatching({ ...filters, status: 'waiting' }, fleet).flatMap(({ entity, waits }) =>
    Array.from(waits.values(), (wait) => ({ wait, entity, rank: rankOf(wait, entity) })),
  );
}

export function waitingDocument({ wait, entity, rank }: Waiter): WaitingDocument {
  return {
    workload: wait.workload,
    tenant: entity.definition.tenant,
    priority: rank.priority,
    ...waitDocument(wait),
  };
}

export function aggregatesMatching({ provider, search }: AggregateFilters, fleet: Fleet): Aggregate[] {
  const candidates =
    provider === undefined ? fleet.aggregates.values() : fleet.provider(provider)?.aggregates;
  return [...(candidates ?? [])].filter(({ name }) => isFound(name, search));
}

export function aggregateDocument({ name, members, entity }: Aggregate): AggregateDocument {
  return {
    aggregate: name,
    providers: Array.from(members, (member) => member.name).sort(),
    metadata: entity?.metadata ?? {},
    capabilities: entity?.capabilities ?? [],
  };
}

export function capabilitiesMatching(
  { namespace, search }: CapabilityFilters,
  fleet: Fleet,
): CapabilityDocument[] {
  return commonestFirst([...fleet.providers()].flatMap((provider) => provider.namedCapabilities))
    .filter(([name]) => meets(namespace, (wanted) => name.startsWith(`${wanted}:`)) && isFound(name, search))
    .map(([capability, providers]) => ({
      capability,
      namespace: capability.slice(0, capability.lastIndexOf(':')),
      providers,
    }));
}

function workloadsOn(provider: string, fleet: Fleet): Workload[] {
  const names = new Set(Array.from(fleet.provider(provider)?.instances ?? [], ({ workload }) => workload));
  return [...names].flatMap((name) => fleet.workload(name) ?? []);
}

function meets<Value>(filter: Value | undefined, test: (filter: Value) => boolean | undefined): boolean {
  return filter === undefined || test(filter) === true;
}

function isFound(name: string, search: string | undefined): boolean {
  return meets(search, (part) => name.toLowerCase().includes(part.toLowerCase()));
}
