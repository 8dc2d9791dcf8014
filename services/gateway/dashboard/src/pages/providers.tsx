import { type ProviderDocument, type ProviderNodeDocument, type ProviderStatus, totalUsage } from '@berth/api';
import type { JSX } from 'preact';
import { PageHeader } from '../components/containers.tsx';
import { Badge, Link, links, UsageBars } from '../components/labels.tsx';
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
          State: (provider) => (
            <>
              <Conditions provider={provider} />
              {provider.reason && <small>{provider.reason}</small>}
            </>
          ),
          Zone: ({ topology }) => topology.zone,
          Rack: ({ topology }) => topology.rack,
          Aggregates: ({ aggregates }) => links('aggregates', aggregates),
          Instances: ({ instances, limits: { maxInstances } }) =>
            maxInstances === undefined ? instances : `${instances} of ${maxInstances}`,
          Use: (provider) => <UsageBars usages={Object.fromEntries(totalUsage([provider]))} />,
        }}
      />
    </>
  );
}

/** Shows a badge for the provider's status, and one for each condition that holds. */
export function Conditions({ provider }: { provider: ProviderNodeDocument & Partial<ProviderDocument> }): JSX.Element {
  const { status, shared, down, evacuated, overCapacity, setAside, cleaning, available } = provider;
  const maintenance = available === false;
  const conditions = { [status]: true, shared, down, evacuated, overCapacity, setAside, cleaning, maintenance };
  return (
    <span class="list">
      {Object.entries(conditions).map(([name, holds]) => holds && <Badge key={name} status={name} />)}
    </span>
  );
}
