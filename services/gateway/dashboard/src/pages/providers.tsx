import { HOST_STATES, hostStateOf, type ProviderDocument, type ProviderStatus, totalUsage } from '@berth/api';
import type { JSX } from 'preact';
import { AddHosts } from '../actions/hosts.tsx';
import { DeleteProviders, type Provider, StatusActions } from '../actions/providers.tsx';
import { PageHeader } from '../components/containers.tsx';
import { formatTime } from '../components/format.ts';
import { Badge, Link, links, UsageBars } from '../components/labels.tsx';
import { PagedList } from '../components/paged-list.tsx';
import type { Selectable } from '../components/selection.tsx';

const FILTERS = {
  search: 'part of a name',
  zone: '',
  rack: '',
  aggregate: '',
  capability: 'storage:*',
  class: 'VCPU',
  state: HOST_STATES,
  status: ['enabled', 'disabled', 'draining', 'fenced'] satisfies ProviderStatus[],
};
const SORT_KEYS = {
  Provider: 'name',
  State: 'state',
  Zone: 'zone',
  Rack: 'rack',
  Instances: '-instances',
  Use: '-use',
};

export const SELECTABLE_PROVIDERS: Selectable<ProviderDocument> = {
  nameOf: ({ provider }) => provider,
  actionsFor: (providers) => (
    <>
      <StatusActions providers={providers} />
      <DeleteProviders names={providers.map(({ provider }) => provider)} />
    </>
  ),
};

export function ProvidersPage(): JSX.Element {
  return (
    <>
      <PageHeader title="Providers" note="Hosts and shared pools" actions={<AddHosts />} />
      <PagedList<ProviderDocument>
        route="v1/providers"
        filters={FILTERS}
        sorting={{ keys: SORT_KEYS, initial: 'name' }}
        selectable={SELECTABLE_PROVIDERS}
        empty="No provider has reported yet. Press Add hosts."
        keyOf={({ provider }) => provider}
        columns={{
          Provider: providerLink,
          State: stateWithReason,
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

export function providerLink({ provider }: Provider): JSX.Element {
  return <Link to="providers" name={provider} />;
}

export function stateWithReason(provider: Provider): JSX.Element {
  return (
    <>
      <Conditions provider={provider} /> {provider.reason && <small>{provider.reason}</small>}
    </>
  );
}

/** Shows a badge for each condition that holds. `enabled` is shown only if nothing keeps instances away. */
export function Conditions({ provider }: { provider: Provider }): JSX.Element {
  const {
    status,
    drain,
    shared,
    down = false,
    downSince,
    evacuated,
    overCapacity = false,
    setAside,
    cleaning,
    available = true,
  } = provider;
  const isReady = hostStateOf({ status, down, available, setAside, overCapacity }) === 'ready' && !cleaning;
  const conditions = {
    [drain?.left === 0 ? 'drained' : status]: status !== 'enabled' || isReady,
    shared,
    evacuated,
    overCapacity,
    setAside,
    cleaning,
    maintenance: !available,
    down,
  };
  return (
    <span class="list">
      {Object.entries(conditions).map(([name, holds]) => holds && <Badge key={name} status={name} />)}
      {downSince && <small>since {formatTime(downSince)}</small>}
    </span>
  );
}
