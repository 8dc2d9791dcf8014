import { signal } from '@preact/signals';
import { useEffect, useState } from 'preact/hooks';
import { type ApiError, getJson, writeCount } from './requests.ts';

const POLL_INTERVAL_MS = 2000;
/** A pause is at least this multiple of the response time, which bounds a tab's share of the gateway's time. */
const BACKOFF_FACTOR = 4;
const MAX_BACKOFF_MS = 15_000;

export interface Polled<Data> {
  /** The last successful response. It is stale if `failure` is set. */
  readonly data?: Data;
  readonly readAt?: number;
  readonly failure?: ApiError;
}

export const tabIsVisible = signal(!document.hidden);
document.addEventListener('visibilitychange', () => {
  tabIsVisible.value = !document.hidden;
});

/** Polls an API path while the tab is visible. After the path changes, the old data stays until new data arrives. */
export function usePolling<Data>(path: string, intervalMs = POLL_INTERVAL_MS): Polled<Data> {
  const [polled, setPolled] = useState<Polled<Data> & { path?: string }>({});
  const visible = tabIsVisible.value;
  useEffect(() => {
    if (!visible) return;
    let timer: number | undefined;
    let stopped = false;
    async function refresh(): Promise<void> {
      const start = performance.now();
      const next = await getJson<Data>(path).then(
        (data): Polled<Data> => ({ data, readAt: Date.now() }),
        (failure: ApiError): Polled<Data> => ({ failure }),
      );
      if (stopped) return;
      setPolled((last) => (last.path === path && isOutage(next) ? { ...last, ...next } : { ...next, path }));
      const backoffMs = Math.min(MAX_BACKOFF_MS, BACKOFF_FACTOR * (performance.now() - start));
      timer = window.setTimeout(refresh, Math.max(intervalMs, backoffMs));
    }
    void refresh();
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [path, intervalMs, visible, writeCount.value]);
  return polled;
}

/** Stale data is worth showing during an outage, but not after a 404 or 403. */
function isOutage({ failure }: Polled<unknown>): boolean {
  return failure !== undefined && (failure.status ?? 500) >= 500;
}
