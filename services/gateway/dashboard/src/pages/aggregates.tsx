import { type AggregateDocument, formatCount } from '@berth/api';
import type { JSX } from 'preact';
import { usePolling } from '../api/use-polling.ts';
import { apiPathOf, linkTo } from '../browser/location.ts';
import { Card, PageHeader } from '../components/containers.tsx';
import { firstProviderLinks, Link } from '../components/labels.tsx';
import { Loaded } from '../components/loaded.tsx';
import { PagedList } from '../components/paged-list.tsx';
import { Table } from '../components/table.tsx';
import { ActionButton } from '../forms/action-button.tsx';
import { ChoiceField, LinesField, NumberField, TextField } from '../forms/fields.tsx';

const MAX_MEMBERS = 500;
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
      <PageHeader
        title="Aggregates"
        note="Groups of hosts that share limits, ratios and capabilities"
        actions={<NewAggregate />}
      />
      <PagedList<AggregateDocument>
        route="v1/aggregates"
        filters={{ search: 'part of a name', provider: 'a member' }}
        empty="There are none yet. Press New aggregate to group some hosts."
        keyOf={({ aggregate }) => aggregate}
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

function membersLink({ aggregate, providers }: AggregateDocument): JSX.Element {
  return <a href={linkTo('providers', { aggregate })}>{formatCount(providers.length, 'provider')}</a>;
}

function NewAggregate(): JSX.Element {
  return (
    <ActionButton
      label="New aggregate"
      variant="primary"
      description="If the name is taken, this adds to that aggregate."
      messages={(values) =>
        setAggregate(values.text('aggregate'), {
          addProviders: values.lines('providers'),
          metadata: { max_instances_per_host: values.number('limit') },
        })
      }
      redirectTo={(values) => linkTo('aggregates', { name: values.text('aggregate') })}
    >
      <TextField label="Name" name="aggregate" required />
      <NumberField label={METADATA.max_instances_per_host} name="limit" example="no limit" />
      <LinesField label="Hosts, one on a line" name="providers" example={'h1\nh2'} />
    </ActionButton>
  );
}

export function AggregatePage({ name }: { name: string }): JSX.Element {
  const polled = usePolling<AggregateDocument>(apiPathOf('aggregates', name));
  const deletion = (
    <ActionButton
      label="Delete"
      title={`Delete ${name}`}
      description="Its hosts stay, and lose its limits and capabilities."
      variant="danger"
      messages={() => [{ type: 'aggregate.delete', aggregate: name }]}
      redirectTo={() => linkTo('aggregates')}
    />
  );
  return (
    <>
      <PageHeader title={name} note="Aggregate" actions={polled.data && deletion} />
      <Loaded polled={polled}>
        {(aggregate) => (
          <>
            <div class="columns">
              <Metadata {...aggregate} />
              <Capabilities {...aggregate} />
            </div>
            <Members {...aggregate} />
          </>
        )}
      </Loaded>
    </>
  );
}

function setAggregate(aggregate: string | undefined, changes: object): object[] {
  return [{ type: 'aggregate.set', aggregate, ...changes }];
}

function Metadata({ aggregate, metadata }: AggregateDocument): JSX.Element {
  const setting = (
    <ActionButton
      label="Set a limit"
      description="The lowest value among a host's aggregates holds. It takes effect at once."
      messages={(values) => setAggregate(aggregate, { metadata: { [values.text('key') ?? '']: values.text('value') } })}
    >
      <ChoiceField label="Setting" name="key" choices={METADATA} />
      <TextField label="Value" name="value" required />
    </ActionButton>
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
            <ActionButton
              label="Remove"
              title={`Remove ${key}`}
              variant="quiet"
              messages={() => setAggregate(aggregate, { metadata: { [key]: null } })}
            />
          ),
        }}
      />
    </Card>
  );
}

function Capabilities({ aggregate, capabilities }: AggregateDocument): JSX.Element {
  const setting = (
    <ActionButton
      label="Set capabilities"
      description="Every member has these."
      messages={(values) => setAggregate(aggregate, { capabilities: values.list('capabilities') ?? [] })}
    >
      <TextField
        label="Capabilities, with commas"
        name="capabilities"
        initial={capabilities.join(', ')}
        example="team:ml"
      />
    </ActionButton>
  );
  return (
    <Card title="Capabilities" actions={setting}>
      <Table rows={capabilities} keyOf={String} empty="None." columns={{ Capability: String }} />
    </Card>
  );
}

function Members(document: AggregateDocument): JSX.Element {
  const { aggregate, providers } = document;
  const changes = (
    <ActionButton
      label="Change members"
      messages={(values) =>
        setAggregate(aggregate, { addProviders: values.lines('add'), removeProviders: values.lines('remove') })
      }
    >
      <LinesField label="Add, one on a line" name="add" />
      <LinesField label="Remove, one on a line" name="remove" />
    </ActionButton>
  );
  return (
    <Card title="Members" note={membersLink(document)} actions={changes}>
      <p>{firstProviderLinks(providers, MAX_MEMBERS)}</p>
    </Card>
  );
}
