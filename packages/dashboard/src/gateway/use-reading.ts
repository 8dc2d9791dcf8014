import { signal } from '@preact/signals';
import { useEffect, useState } from 'preact/hooks';
import { type CallFailure, read, writes } from './calls.ts';

const EVERY_MS = 2000;
/** A slow route is asked less often, so that an open tab takes a bounded share of a gateway's time. */
const REST_PER_WORK = 4;
const LONGEST_REST_MS = 15_000;

export interface Reading<Data> {
  /** The last that could be read. With a failure, it is stale. */
  readonly data?: Data;
  readonly readAt?: number;
  readonly failure?: CallFailure;
}

export const tabIsVisible = signal(!document.hidden);
document.addEventListener('visibilitychange', () => {
  tabIsVisible.value = !document.hidden;
});

/** Reads a route again and again while the tab is visible. A new path shows the old one's data until it answers. */
export function useReading<Data>(path: string, everyMs = EVERY_MS): Reading<Data> {
  const [reading, setReading] = useState<Reading<Data> & { path?: string }>({});
  const visible = tabIsVisible.value;
  useEffect(() => {
    if (!visible) return;
    let timer: number | undefined;
    let stopped = false;
    async function refresh(): Promise<void> {
      const start = performance.now();
      const next = await read<Data>(path).then(
        (data): Reading<Data> => ({ data, readAt: Date.now() }),
        (failure: CallFailure): Reading<Data> => ({ failure }),
      );
      if (stopped) return;
      setReading((last) => (last.path === path && isOutage(next) ? { ...last, ...next } : { ...next, path }));
      const restMs = Math.min(LONGEST_REST_MS, REST_PER_WORK * (performance.now() - start));
      timer = window.setTimeout(refresh, Math.max(everyMs, restMs));
    }
    void refresh();
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [path, everyMs, visible, writes.value]);
  return reading;
}

/** Old data is worth showing through an outage, but not once it is gone or forbidden. */
function isOutage({ failure }: Reading<unknown>): boolean {
  return failure !== undefined && (failure.status ?? 500) >= 500;
}
