import type { BranchDocument, ProviderDocument, ProviderStatus } from '@berth/contracts';
import type { JSX } from 'preact';
import { AddHosts } from '../forms/add-hosts.tsx';
import { PageHead } from '../parts/frames.tsx';
import { Badge, Link, links, type Stock, Uses } from '../parts/labels.tsx';
import { Listing } from '../parts/listing.tsx';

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
      <PageHead title="Providers" note="Hosts and shared pools" actions={<AddHosts />} />
      <Listing<ProviderDocument>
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
          Use: (provider) => <Uses stocks={stocksOf(provider)} />,
        }}
      />
    </>
  );
}

/** Added up over its tree, so that its devices count. */
function stocksOf(root: BranchDocument): Record<string, Stock> {
  const totals = new Map<string, Stock>();
  for (const [resourceClass, { used, capacity }] of entriesOf(root)) {
    const sum = totals.get(resourceClass) ?? { used: 0, capacity: 0 };
    totals.set(resourceClass, { used: sum.used + used, capacity: sum.capacity + capacity });
  }
  return Object.fromEntries(totals);
}

function entriesOf({ inventory, children }: BranchDocument): Array<[string, Stock]> {
  return [...Object.entries(inventory), ...children.flatMap(entriesOf)];
}

/** Its status, and all else that is true of it. */
export function Conditions({
  provider,
}: {
  provider: BranchDocument & Partial<ProviderDocument>;
}): JSX.Element {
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
      {Object.entries(conditions).map(([word, holds]) => holds && <Badge key={word} word={word} />)}
    </span>
  );
}
