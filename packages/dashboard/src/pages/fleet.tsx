import type { EventDocument, MapDocument, StatusDocument } from '@berth/contracts';
import type { JSX } from 'preact';
import { linkTo } from '../addresses.ts';
import { formatNumber, nounFor } from '../format.ts';
import { AddHosts } from '../forms/add-hosts.tsx';
import { useEvents } from '../gateway/use-events.ts';
import { tabIsVisible, useReading } from '../gateway/use-reading.ts';
import { FleetMap } from '../map/fleet-map.tsx';
import { EventList, resultIn } from '../parts/event-list.tsx';
import { Card, Empty, PageHead } from '../parts/frames.tsx';
import { Uses } from '../parts/labels.tsx';
import { Failure, Shown } from '../parts/shown.tsx';
import { Activity } from './activity.tsx';

const LATEST_RESULTS = 7;

export function FleetPage(): JSX.Element {
  const status = useReading<StatusDocument>('v1/status');
  const map = useReading<MapDocument>('v1/map');
  const { data } = status;
  if (map.failure?.status === 403) {
    return (
      <>
        <PageHead title="Fleet" />
        <Failure failure={map.failure} />
        <p>
          A caller's token can see its <a href={linkTo('workloads')}>workloads</a>, and{' '}
          <a href={linkTo('request')}>boot</a> more.
        </p>
      </>
    );
  }
  return (
    <>
      <PageHead
        title="Fleet"
        note={data && `Cell ${data.cell} · ${data.strategy} strategy · ${data.solver} solver`}
        actions={<AddHosts />}
      />
      <Shown reading={status}>{(known) => <Totals status={known} />}</Shown>
      <section class="card" aria-label="Map">
        <Shown reading={map}>
          {(known) => (known.hosts.length > 0 ? <FleetMap map={known} /> : <FirstSteps />)}
        </Shown>
      </section>
      <div class="columns">
        <Activity />
        <LatestResults />
      </div>
    </>
  );
}

function Totals({ status }: { status: StatusDocument }): JSX.Element {
  const { hosts, workloads, instances, waiting, moving, resources } = status;
  const totals = [
    [
      hosts.ready,
      `of ${formatNumber(hosts.total)} ${nounFor(hosts.total, 'host')} ready`,
      linkTo('providers'),
    ],
    [
      instances,
      `${nounFor(instances, 'instance')} of ${formatNumber(workloads)} ${nounFor(workloads, 'workload')}`,
      linkTo('workloads'),
    ],
    [waiting, 'waiting', linkTo('waiting')],
    [moving, 'moving', linkTo('workloads', { status: 'moving' })],
  ] as const;
  return (
    <section class="card totals" aria-label="Totals">
      {totals.map(([count, words, href]) => (
        <a key={href} href={href}>
          <b>{formatNumber(count)}</b> {words}
        </a>
      ))}
      <Uses stocks={resources} />
    </section>
  );
}

function FirstSteps(): JSX.Element {
  return (
    <Empty title="No host has reported yet">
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
    </Empty>
  );
}

function LatestResults(): JSX.Element {
  // A browser opens only six connections to one gateway, so a hidden tab gives up its stream.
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
