import type * as api from '@berth/api';
import {
  type Aggregate,
  countByFrequency,
  type Fleet,
  type QueueRank,
  rankOf,
  statusOf,
  type Tree,
  type WaitEntity,
  type Workload,
  type WorkloadEntity,
  waitDocument,
} from '@berth/state';

/** An entry of the waiting queue. */
interface QueueEntry {
  readonly wait: WaitEntity;
  readonly entity: WorkloadEntity;
  readonly rank: QueueRank;
}

export function providerTreesMatching(filters: api.ProviderFilters, fleet: Fleet): Tree[] {
  return [...fleet.hosts.values(), ...fleet.pools.values()].filter(
    ({ name, root, topology, providers }) =>
      passesFilter(filters.zone, (zone) => topology.get('zone') === zone) &&
      passesFilter(filters.rack, (rack) => topology.get('rack') === rack) &&
      passesFilter(filters.status, (status) => (root.condition.status ?? 'enabled') === status) &&
      passesFilter(filters.down, (down) => (root.condition.down ?? false) === down) &&
      passesFilter(filters.aggregate, (wanted) =>
        providers.some((each) => fleet.aggregates.get(wanted)?.members.has(each)),
      ) &&
      passesFilter(filters.capability, (wanted) => providers.some(({ capabilities }) => capabilities.has(wanted))) &&
      passesFilter(filters.class, (wanted) => providers.some(({ supplies }) => supplies.has(wanted))) &&
      matchesSearch(name, filters.search),
  );
}

export function workloadsMatching(filters: api.WorkloadFilters, fleet: Fleet): Workload[] {
  const candidates = filters.host === undefined ? [...fleet.workloads()] : workloadsOn(filters.host, fleet);
  return candidates.filter((workload) => {
    const { definition, workload: name } = workload.entity;
    return (
      passesFilter(filters.status, (status) => statusOf(workload) === status) &&
      passesFilter(filters.tenant, (tenant) => definition.tenant === tenant) &&
      passesFilter(filters.group, (group) => definition.groups?.some((rule) => rule.name === group)) &&
      matchesSearch(name, filters.search)
    );
  });
}

export function waitsMatching(filters: api.WaitingFilters, fleet: Fleet): QueueEntry[] {
  return workloadsMatching({ ...filters, status: 'waiting' }, fleet).flatMap(({ entity, waits }) =>
    Array.from(waits.values(), (wait) => ({ wait, entity, rank: rankOf(wait, entity) })),
  );
}

export function waitingDocument({ wait, entity, rank }: QueueEntry): api.WaitingDocument {
  return { workload: wait.workload, tenant: entity.definition.tenant, priority: rank.priority, ...waitDocument(wait) };
}

export function aggregatesMatching({ provider, search }: api.AggregateFilters, fleet: Fleet): Aggregate[] {
  const candidates = provider === undefined ? fleet.aggregates.values() : fleet.provider(provider)?.aggregates;
  return [...(candidates ?? [])].filter(({ name }) => matchesSearch(name, search));
}

export function aggregateDocument({ name, members, entity }: Aggregate): api.AggregateDocument {
  return {
    aggregate: name,
    providers: Array.from(members, (member) => member.name).sort(),
    metadata: entity?.metadata ?? {},
    capabilities: entity?.capabilities ?? [],
  };
}

export function capabilitiesMatching(
  { namespace, search }: api.CapabilityFilters,
  fleet: Fleet,
): api.CapabilityDocument[] {
  return countByFrequency([...fleet.providers()].flatMap((provider) => provider.namedCapabilities))
    .filter(
      ([name]) => passesFilter(namespace, (wanted) => name.startsWith(`${wanted}:`)) && matchesSearch(name, search),
    )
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

function passesFilter<Value>(filter: Value | undefined, test: (filter: Value) => boolean | undefined): boolean {
  return filter === undefined || test(filter) === true;
}

function matchesSearch(name: string, search: string | undefined): boolean {
  return passesFilter(search, (part) => name.toLowerCase().includes(part.toLowerCase()));
}
