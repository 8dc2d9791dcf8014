import type { WaitingDocument } from '@berth/api';
import type { JSX } from 'preact';
import { PageHeader } from '../components/containers.tsx';
import { formatTime } from '../components/format.ts';
import { Link, links } from '../components/labels.tsx';
import { PagedList } from '../components/paged-list.tsx';
import { ReasonLine } from '../components/reason.tsx';

export function WaitingPage(): JSX.Element {
  return (
    <>
      <PageHeader title="Waiting" note="The queue, in the order in which it is served" />
      <PagedList<WaitingDocument>
        route="v1/waiting"
        filters={{ search: 'part of a name', tenant: '', group: '' }}
        empty="Nothing is waiting."
        keyOf={({ workload, instances }) => `${instances[0]} ${workload}`}
        columns={{
          Workload: ({ workload }) => <Link to="workloads" name={workload} />,
          Tenant: ({ tenant }) => tenant,
          Priority: ({ priority }) => priority,
          Instances: ({ instances }) => instances.length,
          Since: ({ since }) => formatTime(since),
          'Gives up': ({ until }) => (until ? formatTime(until) : 'never'),
          Why: ({ reason, obstacle, reserved }) => (
            <>
              <ReasonLine reason={reason} />
              {obstacle && <ReasonLine reason={obstacle} />}
              {reserved && <p>Room is held on {links('providers', reserved)}</p>}
            </>
          ),
        }}
      />
    </>
  );
}
