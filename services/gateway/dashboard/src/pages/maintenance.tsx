import { HOST_STATES, type Page, type ProviderDocument, type StatusDocument } from '@berth/api';
import type { JSX } from 'preact';
import type { Provider } from '../actions/providers.tsx';
import { usePolling } from '../api/use-polling.ts';
import { linkTo } from '../browser/location.ts';
import { Card, PageHeader } from '../components/containers.tsx';
import { formatNumber, formatTime, humanize } from '../components/format.ts';
import { Badge } from '../components/labels.tsx';
import { Loaded } from '../components/loaded.tsx';
import { PagedList } from '../components/paged-list.tsx';
import { Table } from '../components/table.tsx';
import { Conflicts } from './conflicts.tsx';
import { describeDrain } from './drain.tsx';
import { EvacuationPause } from './evacuation-pause.tsx';
import { providerLink, SELECTABLE_PROVIDERS, stateWithReason } from './providers.tsx';

export function MaintenancePage(): JSX.Element {
  const status = usePolling<StatusDocument>('v1/status');
  const selecting = (
    <a class="button primary" href={linkTo('providers')}>
      Select hosts to drain
    </a>
  );
  return (
    <>
      <PageHeader title="Maintenance" note="The hosts that are out of service, or on their way" actions={selecting} />
      <Loaded polled={status}>
        {({ hosts, evacuationPaused, conflicts, moreConflicts }) => (
          <>
            <section class="card totals" aria-label="Hosts by state">
              {HOST_STATES.toReversed().map((state) => (
                <a key={state} href={linkTo('providers', { state })}>
                  <b>{formatNumber(hosts[state])}</b> {humanize(state)}
                </a>
              ))}
            </section>
            <EvacuationPause pause={evacuationPaused} />
            <Conflicts conflicts={conflicts} more={moreConflicts} />
          </>
        )}
      </Loaded>
      <Drains />
      <h2>Rolling maintenance</h2>
      <PagedList<ProviderDocument>
        route="v1/providers"
        fixedQuery={{ maintenance: 'true' }}
        filters={{ search: 'part of a name', zone: '', rack: '' }}
        sorting={{ keys: { Host: 'name', State: 'state' }, initial: 'state' }}
        selectable={SELECTABLE_PROVIDERS}
        empty="None is under way. The command berth maintain starts one."
        keyOf={({ provider }) => provider}
        columns={{
          Host: providerLink,
          Step: ({ maintenance }) => maintenance && <Badge status={maintenance.step} />,
          State: stateWithReason,
          Instances: ({ instances }) => instances,
          Run: ({ maintenance }) => maintenance?.run,
        }}
      />
    </>
  );
}

function drainsIn(provider: Provider): Provider[] {
  return [...(provider.drain ? [provider] : []), ...provider.children.flatMap(drainsIn)];
}

function Drains(): JSX.Element {
  const polled = usePolling<Page<ProviderDocument>>('v1/providers?draining=true&sort=-instances&limit=20');
  const all = <a href={linkTo('providers', { status: 'draining' })}>All of them</a>;
  return (
    <Card title="Drains" note="Open one to see what its drain waits for." actions={polled.data?.next && all}>
      <Loaded polled={polled}>
        {({ items }) => (
          <Table
            rows={items.flatMap(drainsIn)}
            keyOf={({ provider }) => provider}
            empty="Nothing is draining."
            columns={{
              Provider: providerLink,
              State: stateWithReason,
              Progress: ({ drain }) => drain && describeDrain(drain),
              Since: ({ since, by }) => since && `${formatTime(since)}${by ? `, by ${by}` : ''}`,
              Deadline: ({ drain }) => drain?.deadline && formatTime(drain.deadline),
            }}
          />
        )}
      </Loaded>
    </Card>
  );
}
