import type { Definition, WorkloadDocument } from '@berth/contracts';
import type { JSX } from 'preact';
import { linkTo } from '../addresses.ts';
import { formatResources } from '../format.ts';
import { PageHead } from '../parts/frames.tsx';
import { Badge, Link, links } from '../parts/labels.tsx';
import { Listing } from '../parts/listing.tsx';

const MOST_HOSTS = 3;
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
      <PageHead
        title="Workloads"
        actions={
          <a class="button primary" href={linkTo('request')}>
            Boot a workload
          </a>
        }
      />
      <Listing<WorkloadDocument>
        route="v1/workloads"
        filters={FILTERS}
        empty="Nothing has been booted yet."
        keyOf={({ workload }) => workload}
        columns={{
          Workload: ({ workload }) => <Link to="workloads" name={workload} />,
          Status: ({ status }) => <Badge word={status} />,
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
  const fromParts = parts.map(
    ({ resources: each, count = 1 }) => each && `${count} × ${formatResources(each)}`,
  );
  return [formatResources(resources), ...fromParts].filter(Boolean).join(', ');
}

function hostsOf({ instances }: WorkloadDocument): JSX.Element {
  const hosts = [...new Set(instances.map(({ host }) => host))];
  return (
    <>
      {links('providers', hosts.slice(0, MOST_HOSTS))}
      {hosts.length > MOST_HOSTS && <small> and {hosts.length - MOST_HOSTS} more</small>}
    </>
  );
}
