import type { HealthDocument } from '@berth/api';
import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { ApiError } from '../api/requests.ts';
import { type Polled, refreshAll, usePolling } from '../api/use-polling.ts';
import { Notice } from './containers.tsx';

/** The probe costs the gateway nothing, so it gives up early and is repeated often. */
const PROBE = { intervalMs: 1000, timeoutMs: 4000 };

type Readiness = Polled<HealthDocument>;

/** When an outage ends, every read starts again, as it may still hang on a dead connection. */
export function useReadiness(): Readiness {
  const readiness = usePolling<HealthDocument>('readyz', PROBE);
  const isWell = !readiness.failure && !readiness.data?.problems;
  const wasWell = useRef(true);
  useEffect(() => {
    if (isWell && !wasWell.current) refreshAll();
    wasWell.current = isWell;
  }, [isWell]);
  return readiness;
}

export function Connection({ readiness: { data, failure } }: { readiness: Readiness }): JSX.Element | null {
  if (failure?.status === 503) return <span class="connection warn">Stale</span>;
  if (failure) return <span class="connection bad">Disconnected</span>;
  if (data?.problems) return <span class="connection warn">Degraded</span>;
  return data ? <span class="connection good">Live</span> : null;
}

export function Alerts({ readiness: { data, failure } }: { readiness: Readiness }): JSX.Element {
  const problems = data?.problems?.map(({ code, message }) => (
    <Notice key={code} tone="bad" title="The cell has a problem:">
      {message}.
    </Notice>
  ));
  return (
    <aside class="alerts" aria-label="Alerts">
      {failure ? <Outage failure={failure} /> : problems}
    </aside>
  );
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
