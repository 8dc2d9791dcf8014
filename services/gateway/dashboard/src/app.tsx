import type { HealthDocument } from '@berth/api';
import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { type ApiError, setToken, token, tokenRefused } from './api/requests.ts';
import { isTenantToken } from './api/token-scope.ts';
import { usePolling } from './api/use-polling.ts';
import { isUrlSafeName, linkTo, pageLocation, type Section } from './browser/location.ts';
import { otherTheme, switchTheme } from './browser/theme.ts';
import { EmptyState, Notice, Toast } from './components/containers.tsx';
import { AggregatePage, AggregatesPage } from './pages/aggregates.tsx';
import { EventsPage } from './pages/events.tsx';
import { FleetPage } from './pages/fleet.tsx';
import { HistoryPage } from './pages/history.tsx';
import { PolicyPage } from './pages/policy.tsx';
import { ProviderPage } from './pages/provider.tsx';
import { ProvidersPage } from './pages/providers.tsx';
import { RequestPage } from './pages/request.tsx';
import { SignIn } from './pages/sign-in.tsx';
import { TenantPage, TenantsPage } from './pages/tenants.tsx';
import { WorkloadPage } from './pages/workload.tsx';
import { WaitingPage, WorkloadsPage } from './pages/workloads.tsx';

interface Pages {
  readonly title: string;
  readonly List: () => JSX.Element;
  readonly Detail?: (props: { name: string }) => JSX.Element;
}

const SECTIONS: Record<Section, Pages> = {
  fleet: { title: 'Fleet', List: FleetPage },
  providers: { title: 'Providers', List: ProvidersPage, Detail: ProviderPage },
  aggregates: { title: 'Aggregates', List: AggregatesPage, Detail: AggregatePage },
  workloads: { title: 'Workloads', List: WorkloadsPage, Detail: WorkloadPage },
  waiting: { title: 'Waiting', List: WaitingPage },
  tenants: { title: 'Tenants', List: TenantsPage, Detail: TenantPage },
  events: { title: 'Events', List: EventsPage },
  history: { title: 'History', List: HistoryPage },
  policy: { title: 'Policy', List: PolicyPage },
  request: { title: 'Try or boot', List: RequestPage },
};

/** The others show the whole cell, which a tenant's token may not read. */
const TENANT_SECTIONS: readonly string[] = ['workloads', 'waiting', 'tenants', 'events', 'history', 'request'];

export function App(): JSX.Element {
  const { section, query } = pageLocation.value;
  const name = query.get('name');
  const readiness = usePolling<HealthDocument>('readyz');
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    // Start keyboard navigation from the top of the new page, as after a page load.
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [section, name]);
  const isTenant = isTenantToken.value;
  const leavesFleet = isTenant === true && section === 'fleet';
  useEffect(() => {
    if (leavesFleet) location.replace(linkTo('workloads'));
  }, [leavesFleet]);
  const offered = Object.entries(SECTIONS).filter(([each]) => !isTenant || TENANT_SECTIONS.includes(each));
  return (
    <>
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
          {(readiness.readAt || readiness.failure) && <Connection failure={readiness.failure} />}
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
      <main ref={main} tabIndex={-1}>
        {readiness.failure && <Outage failure={readiness.failure} />}
        {!readiness.failure &&
          readiness.data?.problems?.map(({ code, message }) => (
            <Notice key={code} tone="bad" title="The cell has a problem:">
              {message}.
            </Notice>
          ))}
        {tokenRefused.value ? (
          <SignIn />
        ) : isTenant === undefined || leavesFleet ? (
          <p class="empty">Loading…</p>
        ) : (
          <Page
            key={JSON.stringify([section, name, name && query.get('tenant'), token.value])}
            section={section}
            name={name}
          />
        )}
      </main>
      <Toast />
    </>
  );
}

function Page({ section, name }: { section: string; name: string | null }): JSX.Element {
  if (!Object.hasOwn(SECTIONS, section)) return <EmptyState title="There is no such page" />;
  const { List, Detail } = SECTIONS[section as Section];
  if (!Detail || !name) return <List />;
  if (isUrlSafeName(name)) return <Detail name={name} />;
  return (
    <EmptyState title={`A URL can't hold the name "${name}"`}>
      <a href={linkTo(section as Section, { search: name })}>Find it in the list</a>
    </EmptyState>
  );
}

function Connection({ failure }: { failure: ApiError | undefined }): JSX.Element {
  if (!failure) return <span class="connection good">Live</span>;
  if (failure.status === 503) return <span class="connection warn">Stale</span>;
  return <span class="connection bad">Disconnected</span>;
}

function Outage({ failure: { status, message } }: { failure: ApiError }): JSX.Element {
  return status === 503 ? (
    <Notice tone="warn" title="The gateway isn't ready:">
      {message}. What you see may be out of date, and changes can't be sent.
    </Notice>
  ) : (
    <Notice tone="bad" title="Disconnected:">
      {message}. This page keeps trying, and carries on when it is back.
    </Notice>
  );
}
