import type { ProviderDocument, ProviderNodeDocument, ProviderStatus } from '@berth/api';
import type { JSX } from 'preact';
import { PageHeader } from '../components/containers.tsx';
import { Badge, type ClassUsage, Link, links, UsageBars } from '../components/labels.tsx';
import { PagedList } from '../components/paged-list.tsx';
import { AddHosts } from '../forms/add-hosts.tsx';

const FILTERS = {
  search: 'part of a name',
  zone: '',
  rack: '',
  aggregate: '',
  capability: 'storage:*',
  class: 'VCPU',
  status: ['enabled', 'disabled', 'draining', 'fenced'] satisfies ProviderStatus[],
  down: ['true', 'false'],
};

export function ProvidersPage(): JSX.Element {
  return (
    <>
      <PageHeader title="Providers" note="Hosts and shared pools" actions={<AddHosts />} />
      <PagedList<ProviderDocument>
        route="v1/providers"
        filters={FILTERS}
        empty="No provider has reported yet. Press Add hosts."
        keyOf={({ provider }) => provider}
        columns={{
          Provider: ({ provider }) => <Link to="providers" name={provider} />,
          State: (provider) => <Conditions provider={provider} />,
          Zone: ({ topology }) => topology.zone,
          Rack: ({ topology }) => topology.rack,
          Aggregates: ({ aggregates }) => links('aggregates', aggregates),
          Instances: ({ instances, limits: { maxInstances } }) =>
            maxInstances === undefined ? instances : `${instances} of ${maxInstances}`,
          Use: (provider) => <UsageBars usages={treeUsageOf(provider)} />,
        }}
      />
    </>
  );
}

/** Sums usage over the provider's tree, so that its devices are included. */
function treeUsageOf(root: ProviderNodeDocument): Record<string, ClassUsage> {
  const totals = new Map<string, ClassUsage>();
  for (const [resourceClass, { used, capacity }] of entriesOf(root)) {
    const sum = totals.get(resourceClass) ?? { used: 0, capacity: 0 };
    totals.set(resourceClass, { used: sum.used + used, capacity: sum.capacity + capacity });
  }
  return Object.fromEntries(totals);
}

function entriesOf({ inventory, children }: ProviderNodeDocument): Array<[string, ClassUsage]> {
  return [...Object.entries(inventory), ...children.flatMap(entriesOf)];
}

/** Shows a badge for the provider's status, and one for each condition that holds. */
export function Conditions({ provider }: { provider: ProviderNodeDocument & Partial<ProviderDocument> }): JSX.Element {
  const { status, shared, down, evacuated, overCapacity, setAside, cleaning, available } = provider;
  const conditions = {
    [status]: true,
    shared,
    down,
    evacuated,
    overCapacity,
    setAside,
    cleaning,
    maintenance: available === false,
  };
  return (
    <span class="list">
      {Object.entries(conditions).map(([name, holds]) => holds && <Badge key={name} status={name} />)}
    </span>
  );
}
