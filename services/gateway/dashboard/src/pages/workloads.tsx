import { compareNaturally, type Definition, type WorkloadDocument } from '@berth/api';
import type { JSX } from 'preact';
import { ReleaseWorkloads } from '../actions/workloads.tsx';
import { linkTo } from '../browser/location.ts';
import { PageHeader } from '../components/containers.tsx';
import { formatResources, formatTime } from '../components/format.ts';
import { Badge, firstProviderLinks, keyOfLabel, tenantLink, workloadLink } from '../components/labels.tsx';
import { PagedList } from '../components/paged-list.tsx';
import type { Selectable } from '../components/selection.tsx';

const MAX_HOSTS = 3;
const FILTERS = {
  search: 'part of a name',
  tenant: '',
  host: '',
  group: '',
  status: ['placed', 'moving', 'waiting', 'booked'] satisfies Array<WorkloadDocument['status']>,
};
const SORT_KEYS = {
  Workload: 'name',
  Status: 'status',
  Tenant: 'tenant',
  Priority: '-priority',
  Instances: '-instances',
  Ends: 'ends',
};

export const SELECTABLE_WORKLOADS: Selectable<WorkloadDocument> = {
  nameOf: ({ workload }) => workload,
  actionsFor: (workloads) => <ReleaseWorkloads workloads={workloads} />,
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
        keyOf={keyOfLabel}
        sorting={{ keys: SORT_KEYS, initial: 'name' }}
        selectable={SELECTABLE_WORKLOADS}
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
  return firstProviderLinks([...new Set(instances.map(({ host }) => host))].sort(compareNaturally), MAX_HOSTS);
}
