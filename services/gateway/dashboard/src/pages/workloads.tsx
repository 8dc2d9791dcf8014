import { type Definition, formatList, type WaitingDocument, type WorkloadDocument } from '@berth/api';
import type { JSX } from 'preact';
import { linkTo } from '../browser/location.ts';
import { PageHeader } from '../components/containers.tsx';
import { formatResources, formatTime } from '../components/format.ts';
import { Badge, firstProviderLinks, links, tenantLink, workloadLink } from '../components/labels.tsx';
import { PagedList } from '../components/paged-list.tsx';
import { ReasonLine } from '../components/results.tsx';

const MAX_HOSTS = 3;
const FILTERS = {
  search: 'part of a name',
  tenant: '',
  host: '',
  group: '',
  status: ['placed', 'moving', 'waiting', 'booked'] satisfies Array<WorkloadDocument['status']>,
};

export function WorkloadsPage(): JSX.Element {
  return (
    <>
      <PageHeader
        title="Workloads"
        actions={
          <a class="button primary" href={linkTo('request')}>
            Boot a workload
          </a>
        }
      />
      <PagedList<WorkloadDocument>
        route="v1/workloads"
        filters={FILTERS}
        empty="Nothing has been booted yet."
        keyOf={({ workload, tenant }) => JSON.stringify([workload, tenant])}
        columns={{
          Workload: workloadLink,
          Status: ({ status }) => <Badge status={status} />,
          Tenant: tenantLink,
          Priority: ({ priority = 0 }) => priority,
          Instances: ({ instances }) => instances.length,
          'Each takes': shapeOf,
          Ends: ({ endsAt }) => endsAt && formatTime(endsAt),
          Hosts: hostsOf,
        }}
      />
    </>
  );
}

export function shapeOf({ resources, parts = [] }: Definition): string {
  const fromParts = parts.map(({ resources: each, count = 1 }) => each && `${count} × ${formatResources(each)}`);
  return [formatResources(resources), ...fromParts].filter(Boolean).join(', ');
}

function hostsOf({ instances }: WorkloadDocument): JSX.Element {
  return firstProviderLinks([...new Set(instances.map(({ host }) => host))], MAX_HOSTS);
}

export function WaitingPage(): JSX.Element {
  return (
    <>
      <PageHeader title="Waiting" note="The queue, in the order in which it is served, and the bookings" />
      <PagedList<WaitingDocument>
        route="v1/waiting"
        filters={{ search: 'part of a name', tenant: '', group: '' }}
        empty="Nothing is waiting."
        keyOf={({ workload, tenant, instances }) => JSON.stringify([workload, tenant, instances[0]])}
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
        }}
      />
    </>
  );
}
