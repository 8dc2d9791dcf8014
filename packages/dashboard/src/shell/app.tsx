import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { address, hasRoute, linkTo, type Section } from '../addresses.ts';
import type { CallFailure } from '../gateway/calls.ts';
import { setToken, token, tokenRefused } from '../gateway/token.ts';
import { useReading } from '../gateway/use-reading.ts';
import { AggregatePage, AggregatesPage } from '../pages/aggregates.tsx';
import { EventsPage } from '../pages/events.tsx';
import { FleetPage } from '../pages/fleet.tsx';
import { PolicyPage } from '../pages/policy.tsx';
import { ProviderPage } from '../pages/provider.tsx';
import { ProvidersPage } from '../pages/providers.tsx';
import { RequestPage } from '../pages/request.tsx';
import { WaitingPage } from '../pages/waiting.tsx';
import { WorkloadPage } from '../pages/workload.tsx';
import { WorkloadsPage } from '../pages/workloads.tsx';
import { Empty, Notice } from '../parts/frames.tsx';
import { Announcement } from './announcement.tsx';
import { SignIn } from './sign-in.tsx';
import { otherTheme, switchTheme } from './theme.ts';

interface Pages {
  readonly title: string;
  readonly All: () => JSX.Element;
  readonly One?: (props: { name: string }) => JSX.Element;
}

const SECTIONS: Record<Section, Pages> = {
  fleet: { title: 'Fleet', All: FleetPage },
  providers: { title: 'Providers', All: ProvidersPage, One: ProviderPage },
  aggregates: { title: 'Aggregates', All: AggregatesPage, One: AggregatePage },
  workloads: { title: 'Workloads', All: WorkloadsPage, One: WorkloadPage },
  waiting: { title: 'Waiting', All: WaitingPage },
  events: { title: 'Events', All: EventsPage },
  policy: { title: 'Policy', All: PolicyPage },
  request: { title: 'Try or boot', All: RequestPage },
};

export function App(): JSX.Element {
  const { section, query } = address.value;
  const name = query.get('name');
  const readiness = useReading('readyz');
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    // As after loading a page, the keyboard starts from the top of the new one.
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [section, name]);
  return (
    <>
      <header class="top">
        <a class="brand" href={linkTo('fleet')}>
          <img src="dashboard/icon.svg" alt="" /> Berth
        </a>
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([each, { title }]) => (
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
            <span class="half-moon" />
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
        {tokenRefused.value ? (
          <SignIn />
        ) : (
          <Page key={JSON.stringify([section, name, token.value])} section={section} name={name} />
        )}
      </main>
      <Announcement />
    </>
  );
}

function Page({ section, name }: { section: string; name: string | null }): JSX.Element {
  if (!Object.hasOwn(SECTIONS, section)) return <Empty title="There is no such page" />;
  const { All, One } = SECTIONS[section as Section];
  if (!One || !name) return <All />;
  if (hasRoute(name)) return <One name={name} />;
  return (
    <Empty title={`A URL can't hold the name "${name}"`}>
      <a href={linkTo(section as Section, { search: name })}>Find it in the list</a>
    </Empty>
  );
}

function Connection({ failure }: { failure: CallFailure | undefined }): JSX.Element {
  if (!failure) return <span class="connection good">Live</span>;
  return failure.status === 503 ? (
    <span class="connection warn">Stale</span>
  ) : (
    <span class="connection bad">Disconnected</span>
  );
}

function Outage({ failure: { status, message } }: { failure: CallFailure }): JSX.Element {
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
