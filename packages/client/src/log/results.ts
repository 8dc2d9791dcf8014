import { decodeJson, isObject, type Result } from '@berth/api';
import { type Context, Notifier } from '@berth/base';
import { type Log, type LogSlice, TopicTail } from '@berth/transport';

export function decodeResults(slices: readonly LogSlice[]): Result[] {
  return slices
    .flatMap(({ records }) => records.map(({ value }) => decodeJson(value)))
    .flatMap((decoded) => (decoded.ok && isObject(decoded.message) ? [decoded.message as unknown as Result] : []));
}

/** Resolves once no later result can be missed. The log is read only as fast as the caller consumes. */
export async function tailResults(log: Log, context: Context): Promise<AsyncIterable<Result>> {
  const stop = new AbortController();
  const signal = AbortSignal.any([context.signal, stop.signal]);
  const changed = new Notifier(context.clock);
  let buffered: Result[] = [];
  let connected = false;
  const onConnected = (): void => {
    connected = true;
    changed.notify();
  };
  const onSlices = (slices: readonly LogSlice[]): Promise<void> => {
    buffered = decodeResults(slices);
    changed.notify();
    return changed.until(() => buffered.length === 0, signal);
  };
  new TopicTail({ log, topic: 'results', onConnected, onSlices }, { ...context, signal })
    .run()
    .catch((error: unknown) => stop.abort(error));
  await changed.until(() => connected, signal);
  return (async function* take(): AsyncIterable<Result> {
    try {
      for (;;) {
        await changed.until(() => buffered.length > 0, signal);
        yield* buffered;
        buffered = [];
        changed.notify();
      }
    } finally {
      stop.abort();
    }
  })();
}
