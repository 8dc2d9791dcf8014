import type { CallOptions, CallRunner } from './call-runner.ts';

/** A live stream of events. It ends without an error when its signal aborts or its client is closed. */
export interface Stream<Item> extends AsyncIterable<Item> {
  /** Once this resolves no event is missed, even if iteration starts later. */
  readonly opened: Promise<void>;
}

/** The call's timeout and retries apply only to opening the stream. */
export function openStream<Item>(
  open: (signal: AbortSignal) => Promise<AsyncIterable<Item>>,
  calls: CallRunner,
  options: CallOptions,
): Stream<Item> {
  const ended = calls.signalOf(options);
  const attempt = (opening: AbortSignal): Promise<AsyncIterable<Item>> => open(AbortSignal.any([opening, ended]));
  const items = calls.run({ attempt, repeatable: true }, options);
  const opened = items.then(() => {});
  // Iterating throws the same error, so the caller doesn't have to await `opened`.
  opened.catch(() => {});
  return {
    opened,
    async *[Symbol.asyncIterator]() {
      try {
        yield* await items;
      } catch (error) {
        if (!calls.wasCancelled(options)) throw error;
      }
    },
  };
}
