import type {
  BranchDocument,
  ChildDocument,
  DetailsDocument,
  ProviderDocument,
  ProviderStatus,
} from '@berth/contracts';
import type { JSX } from 'preact';
import { linkTo, routeOf } from '../addresses.ts';
import { formatAllocations, formatShare, formatTime } from '../format.ts';
import { Action } from '../forms/action.tsx';
import { useReading } from '../gateway/use-reading.ts';
import { Card, Facts, PageHead } from '../parts/frames.tsx';
import { Badge, instanceLink, Link, links, Uses } from '../parts/labels.tsx';
import { Shown } from '../parts/shown.tsx';
import { Table } from '../parts/table.tsx';
import { Drain } from './drain.tsx';
import { Conditions } from './providers.tsx';

type Provider = BranchDocument & Partial<ProviderDocument & ChildDocument>;

const STATUS_ACTIONS: ReadonlyArray<{ status: ProviderStatus; label: string; about: string }> = [
  { status: 'enabled', label: 'Enable', about: 'It takes new instances again.' },
  { status: 'disabled', label: 'Disable', about: 'It keeps its instances, and takes no new ones.' },
  {
    status: 'draining',
    label: 'Drain',
    about: 'It takes nothing new, and its instances are moved to other hosts.',
  },
  {
    status: 'fenced',
    label: 'Fence',
    about:
      'Its instances are evicted and placed elsewhere at once. Do this only when it is known to be off, or they will run twice.',
  },
];

export function ProviderPage({ name }: { name: string }): JSX.Element {
  const reading = useReading<DetailsDocument>(`${routeOf('providers', name)}/details`, 1000);
  const provider = reading.data?.provider;
  return (
    <>
      <PageHead
        title={name}
        note={provider && <Conditions provider={provider} />}
        actions={provider && <Actions provider={provider} />}
      />
      <Shown reading={reading}>{(details) => <Details details={details} />}</Shown>
    </>
  );
}

function Actions({ provider: { provider, status: present, root } }: { provider: Provider }): JSX.Element {
  return (
    <>
      {STATUS_ACTIONS.filter(({ status }) => status !== present).map(({ status, label, about }) => (
        <Action
          key={status}
          label={label}
          title={`${label} ${provider}`}
          about={about}
          look={status === 'fenced' ? 'danger' : undefined}
          messages={() => [{ type: 'provider.set', provider, status }]}
        />
      ))}
      {root === undefined && (
        <Action
          label="Delete"
          title={`Delete ${provider}`}
          about="Berth forgets it, until it reports again. It must be empty."
          look="danger"
          messages={() => [{ type: 'provider.delete', provider }]}
          leadsTo={() => linkTo('providers')}
        />
      )}
    </>
  );
}

function Details({ details }: { details: DetailsDocument }): JSX.Element {
  const provider: Provider = details.provider;
  return (
    <>
      {provider.status === 'draining' && (
        <Drain
          providers={namesIn(provider)}
          root={provider.root ?? provider.provider}
          drain={provider.drain}
        />
      )}
      <div class="columns provider">
        <div class="stack">
          <Card title="Inventory">
            <Summary provider={provider} />
            <Tree branch={provider} />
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

function namesIn({ provider, children }: BranchDocument): string[] {
  return [provider, ...children.flatMap(namesIn)];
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
              {ifOnChild(limit, provider)}
            </>
          ),
          Value: ({ value }) => <b>{value}</b>,
          'Comes from': ({ origin }) => <Origin words={origin} />,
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
              {ifOnChild(row, provider)}
            </>
          ),
          Sources: ({ sources }) => (
            <span class="list">
              {sources.map((source) => (
                <Origin key={source} words={source} />
              ))}
            </span>
          ),
        }}
      />
    </Card>
  );
}

function ifOnChild(row: { provider: string }, { provider }: Provider): JSX.Element | false {
  return row.provider !== provider && <small> on {row.provider}</small>;
}

function Summary({ provider }: { provider: Provider }): JSX.Element {
  const { root, topology = {}, aggregates, baremetal, ioOps, load = {}, reservedFor, setAside } = provider;
  return (
    <Facts
      facts={[
        ['host', root !== undefined && links('providers', [root])],
        ...Object.entries(topology),
        ['aggregates', links('aggregates', aggregates)],
        ['bare metal', baremetal],
        ['I/O operations', ioOps],
        ...Object.entries(load).map(([kind, share]) => [`${kind} load`, formatShare(share)] as const),
        ['room held for', links('workloads', reservedFor)],
        ['set aside until', setAside && formatTime(setAside.until)],
        ['failed to start', links('workloads', setAside?.workloads)],
      ]}
    />
  );
}

function Tree({ branch: { inventory, children } }: { branch: BranchDocument }): JSX.Element {
  return (
    <>
      <Uses stocks={inventory} />
      {children.length > 0 && (
        <ul class="tree">
          {children.map((child) => (
            <li key={child.provider}>
              <span class="list">
                <Link to="providers" name={child.provider} />
                {child.status !== 'enabled' && <Badge word={child.status} />}
              </span>
              <Tree branch={child} />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function Origin({ words }: { words: string }): JSX.Element {
  const aggregate = /^aggregate (.+)/.exec(words)?.[1];
  return (
    <span>
      {aggregate === undefined ? (
        words
      ) : (
        <>
          aggregate <Link to="aggregates" name={aggregate} />
        </>
      )}
    </span>
  );
}

function Instances({ details: { instances, moreInstances } }: { details: DetailsDocument }): JSX.Element {
  return (
    <Card
      title="Instances"
      note={
        moreInstances
          ? `${instances.length}, and ${moreInstances} more that aren't listed`
          : String(instances.length)
      }
    >
      <Table
        rows={instances}
        keyOf={({ workload, instance, host }) => JSON.stringify([workload, instance, host])}
        empty="Nothing runs here."
        columns={{
          Instance: instanceLink,
          State: ({ state }) => <Badge word={state} />,
          Tenant: ({ tenant }) => tenant,
          Priority: ({ priority }) => priority,
          Takes: ({ allocations, host }) => formatAllocations(allocations, host),
        }}
      />
    </Card>
  );
}
