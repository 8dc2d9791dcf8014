import { type AggregateDocument, compareNaturally, formatCount } from '@berth/api';
import type { JSX } from 'preact';
import { ChangeMembers, DeleteAggregates, NewAggregate, SetCapabilities, SetLimits } from '../actions/aggregates.tsx';
import { usePolling } from '../api/use-polling.ts';
import { apiPathOf, linkTo } from '../browser/location.ts';
import { Card, PageHeader } from '../components/containers.tsx';
import { firstProviderLinks, Link } from '../components/labels.tsx';
import { Loaded } from '../components/loaded.tsx';
import { PagedList } from '../components/paged-list.tsx';
import { Table } from '../components/table.tsx';

const MAX_MEMBERS = 500;

export function AggregatesPage(): JSX.Element {
  return (
    <>
      <PageHeader
        title="Aggregates"
        note="Groups of hosts that share limits, ratios and capabilities"
        actions={<NewAggregate />}
      />
      <PagedList<AggregateDocument>
        route="v1/aggregates"
        filters={{ search: 'part of a name', provider: 'a member' }}
        empty="There are none yet. Press New aggregate to group some hosts."
        keyOf={nameOf}
        sorting={{ keys: { Aggregate: 'name', Members: '-members' }, initial: 'name' }}
        selectable={{ nameOf, actionsFor: (selected) => <DeleteAggregates names={selected.map(nameOf)} /> }}
        columns={{
          Aggregate: ({ aggregate }) => <Link to="aggregates" name={aggregate} />,
          Members: membersLink,
          Metadata: ({ metadata }) => (
            <span class="list">
              {Object.entries(metadata).map(([key, value]) => (
                <code key={key}>{`${key} = ${value}`}</code>
              ))}
            </span>
          ),
          Capabilities: ({ capabilities }) => capabilities.join(', '),
        }}
      />
    </>
  );
}

function nameOf({ aggregate }: AggregateDocument): string {
  return aggregate;
}

function membersLink({ aggregate, providers }: AggregateDocument): JSX.Element {
  return <a href={linkTo('providers', { aggregate })}>{formatCount(providers.length, 'provider')}</a>;
}

export function AggregatePage({ name }: { name: string }): JSX.Element {
  const polled = usePolling<AggregateDocument>(apiPathOf('aggregates', name));
  const deletion = <DeleteAggregates names={[name]} redirect={linkTo('aggregates')} />;
  return (
    <>
      <PageHeader title={name} note="Aggregate" actions={polled.data && deletion} />
      <Loaded polled={polled}>{(document) => <Details {...document} />}</Loaded>
    </>
  );
}

function Details(document: AggregateDocument): JSX.Element {
  const { metadata, capabilities, providers } = document;
  return (
    <>
      <div class="columns">
        <Card title="Limits and metadata" actions={<SetLimits {...document} />}>
          <Table
            rows={Object.entries(metadata)}
            keyOf={([key]) => key}
            empty="None."
            columns={{ Key: ([key]) => <code>{key}</code>, Value: ([, value]) => <b>{String(value)}</b> }}
          />
        </Card>
        <Card title="Capabilities" actions={<SetCapabilities {...document} />}>
          <Table rows={capabilities} keyOf={String} empty="None." columns={{ Capability: String }} />
        </Card>
      </div>
      <Card title="Members" note={membersLink(document)} actions={<ChangeMembers {...document} />}>
        <p>{firstProviderLinks(providers.toSorted(compareNaturally), MAX_MEMBERS)}</p>
      </Card>
    </>
  );
}
