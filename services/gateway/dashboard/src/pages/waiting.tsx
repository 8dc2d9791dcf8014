import { formatList, type WaitingDocument, type WorkloadDocument } from '@berth/api';
import type { JSX } from 'preact';
import { GiveUpWait } from '../actions/workloads.tsx';
import { linkTo } from '../browser/location.ts';
import { PageHeader } from '../components/containers.tsx';
import { formatTime } from '../components/format.ts';
import { Badge, keyOfLabel, links, tenantLink, workloadLink } from '../components/labels.tsx';
import { PagedList } from '../components/paged-list.tsx';
import { ReasonLine } from '../components/results.tsx';
import { SELECTABLE_WORKLOADS, shapeOf } from './workloads.tsx';

const FILTERS = { search: 'part of a name', tenant: '', group: '' };

export function WaitingPage(): JSX.Element {
  return (
    <>
      <PageHeader title="Waiting" note="The queue, in the order in which it is served, and the bookings" />
      <PagedList<WaitingDocument>
        route="v1/waiting"
        filters={FILTERS}
        empty="Nothing is waiting."
        keyOf={(wait) => keyOfLabel({ ...wait, instance: wait.instances[0] })}
        columns={{
          Workload: workloadLink,
          Tenant: tenantLink,
          Priority: ({ priority }) => priority,
          Instances: ({ instances }) => formatList(instances.map((instance) => `#${instance}`)),
          Since: ({ since }) => formatTime(since),
          'Gives up': ({ until }) => (until ? formatTime(until) : 'never'),
          'Expected start': ({ expectedStart }) => expectedStart && formatTime(expectedStart),
          Why: ({ reason, obstacle, reserved, startAt }) => (
            <>
              {startAt && reserved ? <Badge status="booked" /> : <ReasonLine reason={reason} />}
              {obstacle && <ReasonLine reason={obstacle} />}
              {reserved && <p>Room is held on {links('providers', reserved)}</p>}
            </>
          ),
          '': ({ workload, tenant, instances }) => <GiveUpWait {...{ workload, tenant, instances }} />,
        }}
      />
    </>
  );
}

export function BookingsPage(): JSX.Element {
  const booking = (
    <a class="button primary" href={linkTo('request')}>
      Book a workload
    </a>
  );
  return (
    <>
      <PageHeader
        title="Bookings"
        note="Room that is held for a later time. One that has lost its room is under Waiting."
        actions={booking}
      />
      <PagedList<WorkloadDocument>
        route="v1/workloads"
        fixedQuery={{ status: 'booked' }}
        filters={FILTERS}
        sorting={{ keys: { Workload: 'name', Tenant: 'tenant', From: 'starts' }, initial: 'starts' }}
        selectable={SELECTABLE_WORKLOADS}
        empty="There are none. A boot with a duration and a start is a booking."
        keyOf={keyOfLabel}
        columns={{
          Workload: workloadLink,
          Tenant: tenantLink,
          From: ({ startAt }) => startAt && formatTime(startAt),
          Until: ({ startAt = '', durationSeconds = 0 }) => formatTime(Date.parse(startAt) + 1000 * durationSeconds),
          Instances: ({ count = 1 }) => count,
          'Each takes': shapeOf,
          'Held on': ({ waiting }) => links('providers', waiting?.[0]?.reserved),
        }}
      />
    </>
  );
}
