import { stringifyJson, type WorkloadDocument } from '@berth/api';
import type { JSX } from 'preact';
import { isTenantToken } from '../api/token-scope.ts';
import { usePolling } from '../api/use-polling.ts';
import { apiPathOf, linkTo, pageLocation, withQuery } from '../browser/location.ts';
import { Card, DefinitionList, EmptyState, PageHeader } from '../components/containers.tsx';
import { formatAllocations, formatTime } from '../components/format.ts';
import { Badge, Link, links, tenantLink } from '../components/labels.tsx';
import { Loaded } from '../components/loaded.tsx';
import { StartsAfter } from '../components/results.tsx';
import { Table } from '../components/table.tsx';
import { ActionButton } from '../forms/action-button.tsx';
import { NumberField, TextField } from '../forms/fields.tsx';
import { FinishMoves, movesOf } from '../forms/finish-moves.tsx';
import { Explanation } from './explanation.tsx';
import { HistoryButton } from './history.tsx';
import { shapeOf } from './workloads.tsx';

export function WorkloadPage({ name }: { name: string }): JSX.Element {
  const tenant = pageLocation.value.query.get('tenant') ?? undefined;
  const polled = usePolling<WorkloadDocument>(withQuery(apiPathOf('workloads', name), { tenant }));
  const { data } = polled;
  if (polled.failure?.status === 409) {
    return (
      <EmptyState title={`Several tenants have a workload named ${name}`}>
        <a href={linkTo('workloads', { search: name })}>Choose one from the list</a>
      </EmptyState>
    );
  }
  return (
    <>
      <PageHeader
        title={name}
        note={data && <Badge status={data.status} />}
        actions={
          <>
            <HistoryButton workload={name} tenant={data?.tenant} />
            {data && data.managedBy === undefined && <Actions document={data} />}
          </>
        }
      />
      <Loaded polled={polled}>
        {(document) => (
          <>
            <Request document={document} />
            <Explanation workload={name} tenant={document.tenant} />
            <Instances document={document} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Actions({ document }: { document: WorkloadDocument }): JSX.Element {
  const { workload, tenant } = document;
  const moves = movesOf(document);
  return (
    <>
      {moves.length > 0 && !isTenantToken.value && <FinishMoves moves={moves} />}
      <ActionButton
        label="Update"
        title={`Update ${workload}`}
        description="A field that is left empty stays as it is. Growth is all or none, and shrinking first releases what waits or is on a host that is down or draining."
        messages={(values) => [
          {
            type: 'update',
            workload,
            tenant,
            count: values.number('count'),
            durationSeconds: values.number('duration', 60),
            priority: values.number('priority'),
          },
        ]}
      >
        <NumberField label="Instances" name="count" min={1} />
        <NumberField label="Priority" name="priority" min={Number.MIN_SAFE_INTEGER} />
        <NumberField label="Whole duration (min)" name="duration" step="any" />
      </ActionButton>
      <ActionButton
        label="Move"
        title={`Move ${workload}`}
        messages={(values) => [
          { type: 'move', workload, tenant, instance: values.number('instance'), to: values.text('to') },
        ]}
      >
        <NumberField label="Instance" name="instance" example="all" />
        <TextField label="To" name="to" example="the best other host" />
      </ActionButton>
      <ActionButton
        label="Release"
        title={`Release ${workload}`}
        description="All of its instances are stopped, and their resources are freed."
        variant="danger"
        messages={() => [{ type: 'release', workload, tenant }]}
        redirectTo={() => linkTo('workloads')}
      />
    </>
  );
}

function Request({ document }: { document: WorkloadDocument }): JSX.Element {
  const { instances: _instances, status: _status, waiting: [wait] = [], ...definition } = document;
  return (
    <Card title="Request">
      <DefinitionList
        entries={[
          ['each instance takes', shapeOf(document)],
          ['tenant', tenantLink(document)],
          ['managed by', document.managedBy && `${document.managedBy}; change it there`],
          ['gang', document.gang && 'its instances run all or none'],
          ['priority', document.priority ?? 0],
          ['waits since', wait && !wait.startAt && formatTime(wait.since)],
          ['booked from', document.startAt && formatTime(document.startAt)],
          ['expected start', wait?.expectedStart && !wait.startAt && formatTime(wait.expectedStart)],
          ['ends at', document.endsAt && formatTime(document.endsAt)],
          ['gives up at', wait?.until && formatTime(wait.until)],
          ['keeps while it waits', wait?.allocations && formatAllocations(wait.allocations, '')],
          ['room is held on', links('providers', wait?.reserved)],
        ]}
      />
      <details>
        <summary>The whole definition</summary>
        <pre>{stringifyJson(definition, 2)}</pre>
      </details>
    </Card>
  );
}

function Instances({ document: { instances } }: { document: WorkloadDocument }): JSX.Element {
  return (
    <Card title="Instances">
      <Table
        rows={instances}
        keyOf={({ instance }) => instance}
        empty="None has a place yet."
        columns={{
          Instance: ({ instance }) => `#${instance}`,
          State: ({ state, startsAfter, move }) => (
            <>
              <Badge status={state} /> <StartsAfter claims={startsAfter ?? move?.startsAfter} />
            </>
          ),
          Host: ({ host, move, reserved }) => (
            <>
              <Link to="providers" name={host} />
              {move && (
                <>
                  {' '}
                  → <Link to="providers" name={move.to} />
                </>
              )}
              {reserved && <span class="note"> (room is held on {reserved})</span>}
            </>
          ),
          Claim: ({ claim }) => claim,
          Takes: ({ allocations, host }) => formatAllocations(allocations, host),
        }}
      />
    </Card>
  );
}
