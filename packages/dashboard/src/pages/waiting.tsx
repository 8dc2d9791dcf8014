import type { WaitingDocument } from '@berth/contracts';
import type { JSX } from 'preact';
import { formatTime } from '../format.ts';
import { PageHead } from '../parts/frames.tsx';
import { Link, links } from '../parts/labels.tsx';
import { Listing } from '../parts/listing.tsx';
import { ReasonLine } from '../parts/reason.tsx';

export function WaitingPage(): JSX.Element {
  return (
    <>
      <PageHead title="Waiting" note="The queue, in the order in which it is served" />
      <Listing<WaitingDocument>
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
