import { type AggregateDocument, counted } from '@berth/contracts';
import type { JSX } from 'preact';
import { linkTo, routeOf } from '../addresses.ts';
import { Action } from '../forms/action.tsx';
import type { Entries } from '../forms/entries.ts';
import { ChoiceField, LinesField, NumberField, TextField } from '../forms/fields.tsx';
import { useReading } from '../gateway/use-reading.ts';
import { Card, PageHead } from '../parts/frames.tsx';
import { Link, links } from '../parts/labels.tsx';
import { Listing } from '../parts/listing.tsx';
import { Shown } from '../parts/shown.tsx';
import { Table } from '../parts/table.tsx';

const MOST_MEMBERS = 500;
const METADATA = {
  max_instances_per_host: 'Most instances on a host',
  max_io_ops_per_host: 'Most I/O operations on a host',
  cpu_allocation_ratio: 'Allocation ratio of VCPU',
  ram_allocation_ratio: 'Allocation ratio of memory',
  disk_allocation_ratio: 'Allocation ratio of disk',
  availability_zone: 'Zone of its hosts',
  filter_tenant_id: 'Only these tenants, with commas',
  isolated: 'Isolated: true or false',
};

export function AggregatesPage(): JSX.Element {
  return (
    <>
      <PageHead
        title="Aggregates"
        note="Groups of hosts that share limits, ratios and capabilities"
        actions={<NewAggregate />}
      />
      <Listing<AggregateDocument>
        route="v1/aggregates"
        filters={{ search: 'part of a name', provider: 'a member' }}
        empty="There are none yet. Press New aggregate to group some hosts."
        keyOf={({ aggregate }) => aggregate}
        columns={{
          Aggregate: ({ aggregate }) => <Link to="aggregates" name={aggregate} />,
          Members: ({ aggregate, providers }) => (
            <a href={linkTo('providers', { aggregate })}>{counted(providers.length, 'provider')}</a>
          ),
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

function NewAggregate(): JSX.Element {
  return (
    <Action
      label="New aggregate"
      look="primary"
      about="If the name is taken, this adds to that aggregate."
      messages={(entries) => [
        {
          type: 'aggregate.set',
          aggregate: entries.text('aggregate'),
          addProviders: entries.lines('providers'),
          metadata: { max_instances_per_host: entries.number('limit') },
        },
      ]}
      leadsTo={(entries) => linkTo('aggregates', { name: entries.text('aggregate') })}
    >
      <TextField label="Name" name="aggregate" required />
      <NumberField label={METADATA.max_instances_per_host} name="limit" example="no limit" />
      <LinesField label="Hosts, one on a line" name="providers" example={'h1\nh2'} />
    </Action>
  );
}

export function AggregatePage({ name }: { name: string }): JSX.Element {
  const reading = useReading<AggregateDocument>(routeOf('aggregates', name));
  const deletion = (
    <Action
      label="Delete"
      title={`Delete ${name}`}
      about="Its hosts stay, and lose its limits and capabilities."
      look="danger"
      messages={() => [{ type: 'aggregate.delete', aggregate: name }]}
      leadsTo={() => linkTo('aggregates')}
    />
  );
  const change: Change = (fields) => (entries) => [
    { type: 'aggregate.set', aggregate: name, ...fields(entries) },
  ];
  return (
    <>
      <PageHead title={name} note="Aggregate" actions={reading.data && deletion} />
      <Shown reading={reading}>
        {(aggregate) => (
          <>
            <div class="columns">
              <Metadata aggregate={aggregate} change={change} />
              <Capabilities aggregate={aggregate} change={change} />
            </div>
            <Members aggregate={aggregate} change={change} />
          </>
        )}
      </Shown>
    </>
  );
}

type Change = (fields: (entries: Entries) => object) => (entries: Entries) => object[];

interface PartProps {
  readonly aggregate: AggregateDocument;
  readonly change: Change;
}

function Metadata({ aggregate: { metadata }, change }: PartProps): JSX.Element {
  const setting = (
    <Action
      label="Set a limit"
      about="The lowest value among a host's aggregates holds. It takes effect at once."
      messages={change((entries) => ({ metadata: { [entries.text('key') ?? '']: entries.text('value') } }))}
    >
      <ChoiceField label="Setting" name="key" choices={METADATA} />
      <TextField label="Value" name="value" required />
    </Action>
  );
  return (
    <Card title="Limits and metadata" actions={setting}>
      <Table
        rows={Object.entries(metadata)}
        keyOf={([key]) => key}
        empty="None."
        columns={{
          Key: ([key]) => <code>{key}</code>,
          Value: ([, value]) => <b>{String(value)}</b>,
          Change: ([key]) => (
            <Action
              label="Remove"
              title={`Remove ${key}`}
              look="quiet"
              messages={change(() => ({ metadata: { [key]: null } }))}
            />
          ),
        }}
      />
    </Card>
  );
}

function Capabilities({ aggregate: { capabilities }, change }: PartProps): JSX.Element {
  const setting = (
    <Action
      label="Set capabilities"
      about="Every member has these."
      messages={change((entries) => ({ capabilities: entries.list('capabilities') ?? [] }))}
    >
      <TextField
        label="Capabilities, with commas"
        name="capabilities"
        initial={capabilities.join(', ')}
        example="team:ml"
      />
    </Action>
  );
  return (
    <Card title="Capabilities" actions={setting}>
      <Table rows={capabilities} keyOf={String} empty="None." columns={{ Capability: String }} />
    </Card>
  );
}

function Members({ aggregate: { aggregate, providers }, change }: PartProps): JSX.Element {
  const changes = (
    <Action
      label="Change members"
      messages={change((entries) => ({
        addProviders: entries.lines('add'),
        removeProviders: entries.lines('remove'),
      }))}
    >
      <LinesField label="Add, one on a line" name="add" />
      <LinesField label="Remove, one on a line" name="remove" />
    </Action>
  );
  return (
    <Card
      title="Members"
      note={<a href={linkTo('providers', { aggregate })}>{counted(providers.length, 'provider')}</a>}
      actions={changes}
    >
      <p>
        {links('providers', providers.slice(0, MOST_MEMBERS))}
        {providers.length > MOST_MEMBERS && <small> and {providers.length - MOST_MEMBERS} more</small>}
      </p>
    </Card>
  );
}
