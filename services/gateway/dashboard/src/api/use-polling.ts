import { signal } from '@preact/signals';
import { useEffect, useState } from 'preact/hooks';
import { ApiError, getJson } from './requests.ts';

const POLL_INTERVAL_MS = 2000;
/** A pause is at least this multiple of the response time, which bounds a tab's share of the gateway's time. */
const BACKOFF_FACTOR = 4;
const MAX_BACKOFF_MS = 15_000;
/** Data counts as stale once its next read has taken this much longer than the interval. */
const OVERDUE_MS = 4000;
const OVERDUE = new ApiError('the gateway is slow to answer');

export interface Polled<Data> {
  /** The last successful response. It is stale if `failure` is set. */
  readonly data?: Data;
  readonly readAt?: number;
  readonly failure?: ApiError;
  /** The path has changed, and the new one has not been answered yet. */
  readonly isForOtherPath?: boolean;
}

interface PollOptions {
  readonly intervalMs?: number;
  readonly timeoutMs?: number;
}

export const tabIsVisible = signal(!document.hidden);
document.addEventListener('visibilitychange', () => {
  tabIsVisible.value = !document.hidden;
});

const refreshCount = signal(0);

/** Abandons the reads that are under way, and reads everything on the page again now. */
export function refreshAll(): void {
  refreshCount.value++;
}

/** Polls an API path while the tab is visible. After the path changes, the old data stays until new data arrives. */
export function usePolling<Data>(path: string, options: PollOptions = {}): Polled<Data> {
  const [polled, setPolled] = useState<Polled<Data> & { path?: string }>({ path });
  const visible = tabIsVisible.value;
  useEffect(() => {
    if (!visible) return;
    const stop = new AbortController();
    void poll<Data>(path, options, stop.signal, (next) =>
      setPolled((last) => {
        if (last.path === path && last.data !== undefined && isOutage(next)) return { ...last, ...next };
        // A first read may take long, as when the gateway loads its copy of the state.
        return next.failure === OVERDUE ? last : { ...next, path };
      }),
    );
    return () => stop.abort();
  }, [path, visible, refreshCount.value]);
  return { ...polled, isForOtherPath: polled.path !== path };
}

/** Reads the path until it is stopped. A read that is overdue is reported as a failure, and may still succeed. */
export async function poll<Data>(
  path: string,
  { intervalMs = POLL_INTERVAL_MS, timeoutMs }: PollOptions,
  stop: AbortSignal,
  onRead: (polled: Polled<Data>) => void,
): Promise<void> {
  const report = (polled: Polled<Data>): void => (stop.aborted ? undefined : onRead(polled));
  for (let previousMs = 0; !stop.aborted; ) {
    const start = performance.now();
    const overdue = setTimeout(report, intervalMs + OVERDUE_MS, { failure: OVERDUE });
    const polled = await getJson<Data>(path, stop, timeoutMs).then(
      (data): Polled<Data> => ({ data, readAt: Date.now() }),
      (failure: ApiError): Polled<Data> => ({ failure }),
    );
    clearTimeout(overdue);
    report(polled);
    // One slow answer may be the end of an outage. Only two in a row show that the read is costly.
    const responseMs = polled.failure ? 0 : performance.now() - start;
    const backoffMs = Math.min(MAX_BACKOFF_MS, BACKOFF_FACTOR * Math.min(responseMs, previousMs));
    previousMs = responseMs;
    await new Promise((resolve) => setTimeout(resolve, Math.max(intervalMs, backoffMs)));
  }
}

/** Stale data is worth showing during an outage, but not after a 404 or 403. */
function isOutage({ failure }: Polled<unknown>): boolean {
  return failure !== undefined && (failure.status ?? 500) >= 500;
}
