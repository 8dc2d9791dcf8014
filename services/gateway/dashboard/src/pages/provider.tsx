import type { DetailsDocument, ProviderNodeDocument } from '@berth/api';
import type { JSX } from 'preact';
import { EditProvider } from '../actions/hosts.tsx';
import { DeleteProviders, type Provider, RenameProvider, ReportCleaned, StatusActions } from '../actions/providers.tsx';
import { usePolling } from '../api/use-polling.ts';
import { apiPathOf, linkTo } from '../browser/location.ts';
import { Card, DefinitionList, PageHeader } from '../components/containers.tsx';
import { formatAllocations, formatShare, formatTime } from '../components/format.ts';
import { Badge, instanceLink, Link, links, tenantLink, UsageBars } from '../components/labels.tsx';
import { Loaded } from '../components/loaded.tsx';
import { SortedTable, Table } from '../components/table.tsx';
import { Conflicts } from './conflicts.tsx';
import { Drain } from './drain.tsx';
import { HistoryButton } from './history.tsx';
import { Conditions } from './providers.tsx';

export function ProviderPage({ name }: { name: string }): JSX.Element {
  const polled = usePolling<DetailsDocument>(`${apiPathOf('providers', name)}/details`, { intervalMs: 1000 });
  const provider = polled.data?.provider;
  return (
    <>
      <PageHeader
        title={name}
        note={provider && <Conditions provider={provider} />}
        actions={
          <>
            <HistoryButton provider={name} />
            {polled.data && <Actions details={polled.data} />}
          </>
        }
      />
      <Loaded polled={polled}>{(details) => <Details details={details} />}</Loaded>
    </>
  );
}

function Actions({ details }: { details: DetailsDocument }): JSX.Element {
  const provider: Provider = details.provider;
  const { provider: name, root, cleaning } = provider;
  return (
    <>
      <EditProvider details={details} />
      {root === undefined && <RenameProvider provider={name} />}
      {cleaning && <ReportCleaned provider={name} claim={cleaning} />}
      <StatusActions providers={[provider]} />
      {root === undefined && <DeleteProviders names={[name]} redirect={linkTo('providers')} />}
    </>
  );
}

function Details({ details }: { details: DetailsDocument }): JSX.Element {
  const provider: Provider = details.provider;
  return (
    <>
      <Conflicts conflicts={provider.conflicts} />
      {provider.drain && <Drain provider={provider} drain={provider.drain} />}
      <div class="columns provider">
        <div class="stack">
          <Card title="Inventory">
            <Summary provider={provider} />
            <Tree node={provider} />
          </Card>
          <Instances details={details} />
        </div>
        <div class="stack">
          <Limits details={details} />
          <Capabilities details={details} />
        </div>
      </div>
    </>
  );
}

function Limits({ details: { provider, limits } }: { details: DetailsDocument }): JSX.Element {
  return (
    <Card title="Effective limits">
      <Table
        rows={limits}
        keyOf={(limit) => JSON.stringify([limit.provider, limit.name])}
        empty="None."
        columns={{
          Limit: (limit) => (
            <>
              {limit.name}
              {childSuffix(limit, provider)}
            </>
          ),
          Value: ({ value }) => <b>{value}</b>,
          'Comes from': ({ origin }) => <Origin text={origin} />,
        }}
      />
    </Card>
  );
}

function Capabilities({ details: { provider, capabilities } }: { details: DetailsDocument }): JSX.Element {
  return (
    <Card title="Capabilities">
      <Table
        rows={capabilities}
        keyOf={(row) => JSON.stringify([row.provider, row.capability])}
        empty="None."
        columns={{
          Capability: (row) => (
            <>
              <a class="name" href={linkTo('providers', { capability: row.capability })}>
                {row.capability}
              </a>
              {childSuffix(row, provider)}
            </>
          ),
          Sources: ({ sources }) => (
            <span class="list">
              {sources.map((source) => (
                <Origin key={source} text={source} />
              ))}
            </span>
          ),
        }}
      />
    </Card>
  );
}

function childSuffix(row: { provider: string }, { provider }: Provider): JSX.Element | false {
  return row.provider !== provider && <small> on {row.provider}</small>;
}

function Summary({ provider }: { provider: Provider }): JSX.Element {
  const {
    root,
    topology = {},
    aggregates,
    baremetal,
    ioOps,
    load = {},
    reservedFor,
    setAside,
    flappingUntil,
  } = provider;
  return (
    <DefinitionList
      entries={[
        ['host', root !== undefined && links('providers', [root])],
        ['reason', provider.reason],
        [`${provider.status} by`, provider.by],
        [`${provider.status} since`, provider.since && formatTime(provider.since)],
        ['drain deadline', provider.drain?.deadline && formatTime(provider.drain.deadline)],
        [
          'in maintenance',
          provider.available === false &&
            'its inventory says available: false, until its reporter or its file says otherwise',
        ],
        ['rolling maintenance', provider.maintenance?.step],
        ...Object.entries(topology),
        ['aggregates', links('aggregates', aggregates)],
        ['machine', provider.machineId],
        ['bare metal', baremetal],
        ['I/O operations', ioOps],
        ...Object.entries(load).map(([kind, share]) => [`${kind} load`, formatShare(share)] as const),
        ['room held for', links('workloads', reservedFor)],
        ['flapping until', flappingUntil && formatTime(flappingUntil)],
        ['set aside until', setAside && formatTime(setAside.until)],
        ['failed to start', links('workloads', setAside?.workloads)],
      ]}
    />
  );
}

function Tree({ node: { inventory, children } }: { node: ProviderNodeDocument }): JSX.Element {
  return (
    <>
      <UsageBars usages={inventory} />
      {children.length > 0 && (
        <ul class="tree">
          {children.map((child) => (
            <li key={child.provider}>
              <span class="list">
                <Link to="providers" name={child.provider} />
                {child.status !== 'enabled' && <Badge status={child.status} />}
              </span>
              <Tree node={child} />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function Origin({ text }: { text: string }): JSX.Element {
  const aggregate = /^aggregate (.+)/.exec(text)?.[1];
  if (aggregate === undefined) return <span>{text}</span>;
  return (
    <span>
      aggregate <Link to="aggregates" name={aggregate} />
    </span>
  );
}

function Instances({ details: { instances, moreInstances } }: { details: DetailsDocument }): JSX.Element {
  const unlisted = moreInstances ? `, and ${moreInstances} more that aren't listed` : '';
  return (
    <Card title="Instances" note={instances.length + unlisted}>
      <SortedTable
        rows={instances}
        sortBy={{
          Instance: ({ workload, instance }) => `${workload} ${instance}`,
          State: ({ state }) => state,
          Tenant: ({ tenant = '' }) => tenant,
          Priority: ({ priority }) => priority,
        }}
        keyOf={({ workload, tenant, instance, host }) => JSON.stringify([workload, tenant, instance, host])}
        empty="Nothing runs here."
        columns={{
          Instance: instanceLink,
          State: ({ state }) => <Badge status={state} />,
          Tenant: tenantLink,
          Priority: ({ priority }) => priority,
          Takes: ({ allocations, host }) => formatAllocations(allocations, host),
        }}
      />
    </Card>
  );
}
