import type { Definition, WorkloadDocument } from '@berth/api';
import type { JSX } from 'preact';
import { linkTo } from '../browser/location.ts';
import { PageHeader } from '../components/containers.tsx';
import { formatResources } from '../components/format.ts';
import { Badge, Link, links } from '../components/labels.tsx';
import { PagedList } from '../components/paged-list.tsx';

const MAX_HOSTS = 3;
const FILTERS = {
  search: 'part of a name',
  tenant: '',
  host: '',
  group: '',
  status: ['placed', 'moving', 'waiting'] satisfies Array<WorkloadDocument['status']>,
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
        keyOf={({ workload }) => workload}
        columns={{
          Workload: ({ workload }) => <Link to="workloads" name={workload} />,
          Status: ({ status }) => <Badge status={status} />,
          Tenant: ({ tenant }) => tenant,
          Priority: ({ priority = 0 }) => priority,
          Instances: ({ instances }) => instances.length,
          'Each takes': shapeOf,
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
  const hosts = [...new Set(instances.map(({ host }) => host))];
  return (
    <>
      {links('providers', hosts.slice(0, MAX_HOSTS))}
      {hosts.length > MAX_HOSTS && <small> and {hosts.length - MAX_HOSTS} more</small>}
    </>
  );
}
