import type { EventDocument, MapDocument, StatusDocument } from '@berth/api';
import type { JSX } from 'preact';
import { AddHosts } from '../actions/hosts.tsx';
import { useEvents } from '../api/use-events.ts';
import { tabIsVisible, usePolling } from '../api/use-polling.ts';
import { linkTo } from '../browser/location.ts';
import { Card, EmptyState, PageHeader } from '../components/containers.tsx';
import { EventList, resultIn } from '../components/event-list.tsx';
import { formatNumber, pluralize } from '../components/format.ts';
import { UsageBars } from '../components/labels.tsx';
import { ApiErrorNotice, Loaded } from '../components/loaded.tsx';
import { FleetMap } from '../map/fleet-map.tsx';
import { Activity } from './activity.tsx';
import { Conflicts } from './conflicts.tsx';
import { EvacuationPause } from './evacuation-pause.tsx';

const LATEST_RESULTS = 7;

export function FleetPage(): JSX.Element {
  const status = usePolling<StatusDocument>('v1/status');
  const map = usePolling<MapDocument>('v1/map');
  const { data } = status;
  if (map.failure?.status === 403) {
    return (
      <>
        <PageHeader title="Fleet" />
        <ApiErrorNotice failure={map.failure} />
        <p>
          A caller's token can see its <a href={linkTo('workloads')}>workloads</a>, and{' '}
          <a href={linkTo('request')}>boot</a> more.
        </p>
      </>
    );
  }
  return (
    <>
      <PageHeader
        title="Fleet"
        note={data && `Cell ${data.cell} · ${data.strategy} strategy · ${data.solver} solver`}
        actions={<AddHosts />}
      />
      <Loaded polled={status}>{(loaded) => <Totals status={loaded} />}</Loaded>
      <EvacuationPause pause={data?.evacuationPaused} />
      <Conflicts conflicts={data?.conflicts} more={data?.moreConflicts} />
      {data && <BrokenGroups groups={data.brokenGroups} />}
      <section class="card" aria-label="Map">
        <Loaded polled={map}>
          {(loaded) => (loaded.hosts.length > 0 ? <FleetMap map={loaded} /> : <FirstSteps />)}
        </Loaded>
      </section>
      <div class="columns">
        <Activity />
        <LatestResults />
      </div>
    </>
  );
}

function Totals({ status }: { status: StatusDocument }): JSX.Element {
  const { hosts, workloads, instances, waiting, booked = 0, moving, resources } = status;
  const ofWorkloads = `of ${formatNumber(workloads)} ${pluralize(workloads, 'workload')}`;
  const totals = [
    [hosts.ready, `of ${formatNumber(hosts.total)} ${pluralize(hosts.total, 'host')} ready`, linkTo('providers')],
    [instances, `${pluralize(instances, 'instance')} ${ofWorkloads}`, linkTo('workloads')],
    [waiting, 'waiting', linkTo('waiting')],
    [booked, 'booked', linkTo('bookings')],
    [moving, 'moving', linkTo('workloads', { status: 'moving' })],
  ] as const;
  return (
    <section class="card totals" aria-label="Totals">
      {totals.map(([count, text, href]) => (
        <a key={href} href={href}>
          <b>{formatNumber(count)}</b> {text}
        </a>
      ))}
      <UsageBars usages={resources} />
    </section>
  );
}

function BrokenGroups({ groups }: { groups: StatusDocument['brokenGroups'] }): JSX.Element | null {
  const { hard, soft, examples } = groups;
  if (hard + soft === 0) return null;
  return (
    <Card title={`${formatNumber(hard + soft)} broken ${pluralize(hard + soft, 'group')}`}>
      <p>
        {formatNumber(hard)} hard, {formatNumber(soft)} soft. A <a href={linkTo('rebalance')}>rebalance</a> mends what
        it can.
      </p>
      <ul>
        {examples.map((example) => (
          <li key={example}>{example}</li>
        ))}
      </ul>
    </Card>
  );
}

function FirstSteps(): JSX.Element {
  return (
    <EmptyState title="No host has reported yet">
      <ol>
        <li>
          Press Add hosts, or run <code>berth compute-reporter</code> on a machine.
        </li>
        <li>
          Group them in an <a href={linkTo('aggregates')}>aggregate</a>, and give it a limit.
        </li>
        <li>
          <a href={linkTo('request')}>Try a request</a> to see where it would go, then boot it.
        </li>
        <li>Open a host on the map, and drain it.</li>
      </ol>
    </EmptyState>
  );
}

function LatestResults(): JSX.Element {
  // A browser opens at most six connections to one gateway, so a hidden tab closes its stream.
  const stream = useEvents(tabIsVisible.value ? ['results'] : [], isDecision);
  return (
    <Card title="Latest results" actions={<a href={linkTo('events')}>All events</a>}>
      <EventList
        stream={{ ...stream, events: stream.events.slice(0, LATEST_RESULTS) }}
        empty="None since this page opened."
      />
    </Card>
  );
}

function isDecision(event: EventDocument): boolean {
  return resultIn(event)?.status !== 'applied';
}
