import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { setToken, token, tokenRefused } from './api/requests.ts';
import { isTenantToken } from './api/token-scope.ts';
import { isUrlSafeName, linkTo, pageLocation, type Section } from './browser/location.ts';
import { otherTheme, switchTheme } from './browser/theme.ts';
import { Alerts, Connection, useReadiness } from './components/connection.tsx';
import { EmptyState, Toast } from './components/containers.tsx';
import { ActionDialog } from './forms/action-dialog.tsx';
import { AggregatePage, AggregatesPage } from './pages/aggregates.tsx';
import { EventsPage } from './pages/events.tsx';
import { FleetPage } from './pages/fleet.tsx';
import { HistoryPage } from './pages/history.tsx';
import { MaintenancePage } from './pages/maintenance.tsx';
import { PolicyPage } from './pages/policy.tsx';
import { ProviderPage } from './pages/provider.tsx';
import { ProvidersPage } from './pages/providers.tsx';
import { RebalancePage } from './pages/rebalance.tsx';
import { RequestPage } from './pages/request.tsx';
import { SignIn } from './pages/sign-in.tsx';
import { SpareRoomPage } from './pages/spare-room.tsx';
import { TenantPage, TenantsPage } from './pages/tenants.tsx';
import { UsagePage } from './pages/usage.tsx';
import { BookingsPage, WaitingPage } from './pages/waiting.tsx';
import { WorkloadPage } from './pages/workload.tsx';
import { WorkloadsPage } from './pages/workloads.tsx';

interface Pages {
  readonly title: string;
  readonly List: () => JSX.Element;
  readonly Detail?: (props: { name: string }) => JSX.Element;
}

const SECTIONS: Record<Section, Pages> = {
  fleet: { title: 'Fleet', List: FleetPage },
  providers: { title: 'Providers', List: ProvidersPage, Detail: ProviderPage },
  aggregates: { title: 'Aggregates', List: AggregatesPage, Detail: AggregatePage },
  maintenance: { title: 'Maintenance', List: MaintenancePage },
  spare: { title: 'Spare room', List: SpareRoomPage },
  rebalance: { title: 'Rebalance', List: RebalancePage },
  workloads: { title: 'Workloads', List: WorkloadsPage, Detail: WorkloadPage },
  waiting: { title: 'Waiting', List: WaitingPage },
  bookings: { title: 'Bookings', List: BookingsPage },
  tenants: { title: 'Tenants', List: TenantsPage, Detail: TenantPage },
  usage: { title: 'Usage', List: UsagePage },
  events: { title: 'Events', List: EventsPage },
  history: { title: 'History', List: HistoryPage },
  policy: { title: 'Policy', List: PolicyPage },
  request: { title: 'Try or boot', List: RequestPage },
};

/** A tenant's token may not read what these show. */
const CELL_SECTIONS: readonly string[] = ['fleet', 'providers', 'aggregates', 'maintenance', 'spare', 'policy'];

export function App(): JSX.Element {
  const { section, query } = pageLocation.value;
  const name = query.get('name');
  const readiness = useReadiness();
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    // Start keyboard navigation from the top of the new page, as after a page load.
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [section, name]);
  const isTenant = isTenantToken.value;
  const isOffLimits = isTenant === true && CELL_SECTIONS.includes(section);
  useEffect(() => {
    if (isOffLimits) location.replace(linkTo('workloads'));
  }, [isOffLimits]);
  const offered = Object.entries(SECTIONS).filter(([each]) => !isTenant || !CELL_SECTIONS.includes(each));
  return (
    <>
      <div class="top">
        <header class="top-bar">
          <a class="brand" href={linkTo('fleet')}>
            <img src="dashboard/icon.svg" alt="" /> Berth
          </a>
          <nav aria-label="Sections">
            {offered.map(([each, { title }]) => (
              <a key={each} href={linkTo(each as Section)} aria-current={each === section ? 'page' : undefined}>
                {title}
              </a>
            ))}
          </nav>
          <div class="actions">
            <Connection readiness={readiness} />
            <button
              type="button"
              class="quiet"
              onClick={switchTheme}
              aria-label={`Switch to the ${otherTheme.value} theme`}
            >
              <span class="theme-icon" />
            </button>
            {token.value !== null && !tokenRefused.value && (
              <button type="button" class="quiet" onClick={() => setToken(null)}>
                Sign out
              </button>
            )}
          </div>
        </header>
        <Alerts readiness={readiness} />
      </div>
      <main ref={main} tabIndex={-1}>
        {tokenRefused.value ? (
          <SignIn />
        ) : isTenant === undefined || isOffLimits ? (
          <p class="empty">Loading…</p>
        ) : (
          <Page
            key={JSON.stringify([section, name, name && query.get('tenant'), token.value])}
            section={section}
            name={name}
          />
        )}
      </main>
      <ActionDialog />
      <Toast />
    </>
  );
}

function Page({ section, name }: { section: string; name: string | null }): JSX.Element {
  if (!Object.hasOwn(SECTIONS, section))
    return (
      <EmptyState title="There is no such page">
        <a href={linkTo('fleet')}>Go to the first page</a>
      </EmptyState>
    );
  const { List, Detail } = SECTIONS[section as Section];
  if (!Detail || !name) return <List />;
  if (isUrlSafeName(name)) return <Detail name={name} />;
  return (
    <EmptyState title={`A URL can't hold the name "${name}"`}>
      <a href={linkTo(section as Section, { search: name })}>Find it in the list</a>
    </EmptyState>
  );
}
