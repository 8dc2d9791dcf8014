import { decodeJson, isObject, type Result } from '@berth/contracts';
import { type Log, type Slice, Tail } from '@berth/log';
import { Bell, type Context } from '@berth/runtime';

export function resultsIn(slices: readonly Slice[]): Result[] {
  return slices
    .flatMap(({ records }) => records.map(({ value }) => decodeJson(value)))
    .flatMap((decoded) =>
      decoded.ok && isObject(decoded.message) ? [decoded.message as unknown as Result] : [],
    );
}

/** Resolves once no later result can be missed. The log is read no faster than the results are taken. */
export async function tailResults(log: Log, context: Context): Promise<AsyncIterable<Result>> {
  const stop = new AbortController();
  const signal = AbortSignal.any([context.signal, stop.signal]);
  const changed = new Bell(context.clock);
  let untaken: Result[] = [];
  let reached = false;
  const onReached = (): void => {
    reached = true;
    changed.ring();
  };
  const onSlices = (slices: readonly Slice[]): Promise<void> => {
    untaken = resultsIn(slices);
    changed.ring();
    return changed.until(() => untaken.length === 0, signal);
  };
  new Tail({ log, topic: 'results', onReached, onLost: () => {}, onSlices }, { ...context, signal })
    .run()
    .catch((error: unknown) => stop.abort(error));
  await changed.until(() => reached, signal);
  return (async function* take(): AsyncIterable<Result> {
    try {
      for (;;) {
        await changed.until(() => untaken.length > 0, signal);
        yield* untaken;
        untaken = [];
        changed.ring();
      }
    } finally {
      stop.abort();
    }
  })();
}
