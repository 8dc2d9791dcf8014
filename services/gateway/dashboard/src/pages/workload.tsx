import { type InstanceDocument, stringifyJson, type WorkloadDocument } from '@berth/api';
import type { JSX } from 'preact';
import {
  FinishMoves,
  MoveWorkload,
  ReleaseInstance,
  ReleaseWorkloads,
  ResizeWorkload,
  UpdateWorkload,
} from '../actions/workloads.tsx';
import { usePolling } from '../api/use-polling.ts';
import { apiPathOf, linkTo, queryValue, withQuery } from '../browser/location.ts';
import { Card, DefinitionList, EmptyState, PageHeader } from '../components/containers.tsx';
import { formatAllocations, formatTime } from '../components/format.ts';
import { Badge, Link, links, tenantLink } from '../components/labels.tsx';
import { Loaded } from '../components/loaded.tsx';
import { StartsAfter } from '../components/results.tsx';
import { SortedTable } from '../components/table.tsx';
import { Explanation } from './explanation.tsx';
import { HistoryButton } from './history.tsx';
import { shapeOf } from './workloads.tsx';

export function WorkloadPage({ name }: { name: string }): JSX.Element {
  const tenant = queryValue('tenant');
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
  const { workload, tenant, instances } = document;
  const moves = instances.flatMap(({ instance, host, move }) =>
    move ? { workload, tenant, instance, from: host, ...move } : [],
  );
  return (
    <>
      <FinishMoves moves={moves} />
      <UpdateWorkload document={document} />
      <ResizeWorkload document={document} />
      {instances.length > 0 && <MoveWorkload workload={workload} tenant={tenant} />}
      <ReleaseWorkloads workloads={[document]} redirect={linkTo('workloads')} />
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
          ['preemptible', document.preemptible === false && 'no'],
          ['movable', document.movable === false && 'no'],
          ['most that move at once', document.maxMoving],
          ['waits since', wait && !wait.startAt && formatTime(wait.since)],
          ['booked from', document.startAt && formatTime(document.startAt)],
          ['expected start', wait?.expectedStart && !wait.startAt && formatTime(wait.expectedStart)],
          ['ends at', document.endsAt && formatTime(document.endsAt)],
          ['gives up at', wait?.until && formatTime(wait.until)],
          ['keeps while it waits', wait?.allocations && formatAllocations(wait.allocations, '')],
          ['last failure', wait?.lastFailure && describeFailure(wait.lastFailure)],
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

function describeFailure({ host, time, message }: NonNullable<InstanceDocument['lastFailure']>): string {
  return `failed on ${host} at ${formatTime(time)}${message ? `: ${message}` : ''}`;
}

function Instances({
  document: { workload, tenant, managedBy, instances },
}: {
  document: WorkloadDocument;
}): JSX.Element {
  return (
    <Card title="Instances">
      <SortedTable
        rows={instances}
        sortBy={{ Instance: ({ instance }) => instance, State: ({ state }) => state, Host: ({ host }) => host }}
        keyOf={({ instance }) => instance}
        empty="None has a place yet."
        columns={{
          Instance: ({ instance }) => `#${instance}`,
          State: ({ state, startsAfter, move, lastFailure }) => (
            <>
              <Badge status={state} /> <StartsAfter claims={startsAfter ?? move?.startsAfter} />
              {lastFailure && <p class="note">{describeFailure(lastFailure)}</p>}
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
          '': ({ instance, move }) =>
            managedBy === undefined && (
              <>
                {!move && <MoveWorkload {...{ workload, tenant, instance }} />}
                <ReleaseInstance {...{ workload, tenant, instance }} />
              </>
            ),
        }}
      />
    </Card>
  );
}
