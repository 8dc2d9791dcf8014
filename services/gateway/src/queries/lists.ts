import type * as api from '@berth/api';
import type { Steps } from '@berth/base';
import {
  type Aggregate,
  type Consumer,
  type Fleet,
  type NameLookup,
  stateOfHost,
  statusOf,
  type Tree,
  type Workload,
  type WorkloadEntity,
  workloadNameOf,
} from '@berth/state';
import { HttpError } from '../http/http-error.ts';
import type { Selection } from '../http/pagination.ts';

export function providerTreesMatching(filters: api.ProviderFilters, fleet: Fleet): Selection<Tree> {
  const matches = (tree: Tree): boolean =>
    matchesTree(filters, tree, fleet) &&
    passesFilter(filters.state, (state) => !tree.report.shared && stateOfHost(tree) === state);
  return { items: [...fleet.hosts.values(), ...fleet.pools.values()], matches };
}

function matchesTree(filters: api.ProviderFilters, { name, root, topology, providers }: Tree, fleet: Fleet): boolean {
  return (
    passesFilter(filters.maintenance, (wanted) => (root.condition.maintenance !== undefined) === wanted) &&
    passesFilter(filters.draining, (wanted) => providers.some(({ condition }) => condition.drain) === wanted) &&
    passesFilter(filters.zone, (zone) => topology.get('zone') === zone) &&
    passesFilter(filters.rack, (rack) => topology.get('rack') === rack) &&
    passesFilter(filters.status, (status) => (root.condition.status ?? 'enabled') === status) &&
    passesFilter(filters.down, (down) => (root.condition.down ?? false) === down) &&
    passesFilter(filters.aggregate, (wanted) =>
      providers.some((each) => fleet.aggregates.get(wanted)?.members.has(each)),
    ) &&
    passesFilter(filters.capability, (wanted) => providers.some(({ capabilities }) => capabilities.has(wanted))) &&
    passesFilter(filters.class, (wanted) => providers.some(({ supplies }) => supplies.has(wanted))) &&
    matchesSearch(name, filters.search)
  );
}

/** The workload that a route names. Throws if the name alone doesn't tell which. */
export function workloadIn({ workload, reason }: NameLookup): Workload | undefined {
  if (reason?.code === 'conflict') throw new HttpError(409, 'conflict', reason.message);
  return workload;
}

export type Visibility = (definition: api.Definition) => boolean;

export function workloadsMatching(
  filters: api.WorkloadFilters,
  isVisible: Visibility,
  fleet: Fleet,
): Selection<Workload> {
  const matches = (workload: Workload): boolean =>
    matchesEntity(filters, workload.entity) &&
    isVisible(workload.entity.definition) &&
    passesFilter(filters.status, (status) => statusOf(workload) === status);
  return { items: candidatesFor(filters, fleet), matches };
}

export function matchesEntity(filters: api.WaitingFilters, { definition, workload }: WorkloadEntity): boolean {
  return (
    passesFilter(filters.tenant, (tenant) => definition.tenant === tenant) &&
    passesFilter(filters.group, (group) => definition.groups?.some((rule) => rule.name === group)) &&
    matchesSearch(workloadNameOf(workload), filters.search)
  );
}

/** Most filters have no index, and visit every workload. */
function candidatesFor({ host, status }: api.WorkloadFilters, fleet: Fleet): Iterable<Workload> {
  if (host !== undefined) return workloadsOf(fleet.provider(host)?.instances ?? [], fleet);
  if (status === 'waiting' || status === 'booked') return workloadsOf(fleet.waits(), fleet);
  return status === 'moving' ? workloadsOf(fleet.irregularInstances(), fleet) : fleet.workloads();
}

function* workloadsOf(consumers: Iterable<Consumer>, fleet: Fleet): Generator<Workload> {
  const seen = new Set<string>();
  for (const { workload: name } of consumers) {
    const workload = seen.has(name) ? undefined : fleet.workload(name);
    seen.add(name);
    if (workload) yield workload;
  }
}

export function aggregatesMatching({ provider, search }: api.AggregateFilters, fleet: Fleet): Selection<Aggregate> {
  const candidates = provider === undefined ? fleet.aggregates.values() : fleet.provider(provider)?.aggregates;
  return { items: candidates ?? [], matches: ({ name }) => matchesSearch(name, search) };
}

export function aggregateDocument({ name, members, entity }: Aggregate): api.AggregateDocument {
  return {
    aggregate: name,
    providers: Array.from(members, (member) => member.name).sort(),
    metadata: entity?.metadata ?? {},
    capabilities: entity?.capabilities ?? [],
  };
}

export function* capabilitiesMatching(
  { namespace, search }: api.CapabilityFilters,
  fleet: Fleet,
): Steps<Selection<api.CapabilityDocument>> {
  const counts = new Map<string, number>();
  for (const provider of fleet.providers()) {
    for (const name of provider.namedCapabilities) counts.set(name, (counts.get(name) ?? 0) + 1);
    yield;
  }
  return {
    items: Array.from(counts, ([capability, providers]) => ({
      capability,
      namespace: capability.slice(0, capability.lastIndexOf(':')),
      providers,
    })),
    matches: ({ capability }) =>
      passesFilter(namespace, (wanted) => capability.startsWith(`${wanted}:`)) && matchesSearch(capability, search),
  };
}

function passesFilter<Value>(filter: Value | undefined, test: (filter: Value) => boolean | undefined): boolean {
  return filter === undefined || test(filter) === true;
}

export function matchesSearch(name: string, search: string | undefined): boolean {
  return passesFilter(search, (part) => name.toLowerCase().includes(part.toLowerCase()));
}
