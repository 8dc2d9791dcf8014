import type { CallOptions, Calls } from './calls.ts';

/** What happens from now on. It ends quietly when its signal aborts or its client is closed. */
export interface Stream<Item> extends AsyncIterable<Item> {
  /** Once this resolves nothing is missed, even before the loop begins. */
  readonly opened: Promise<void>;
}

/** The deadline and the retries are for opening it. */
export function openStream<Item>(
  open: (signal: AbortSignal) => Promise<AsyncIterable<Item>>,
  calls: Calls,
  options: CallOptions,
): Stream<Item> {
  const ended = calls.signalOf(options);
  const attempt = (opening: AbortSignal): Promise<AsyncIterable<Item>> =>
    open(AbortSignal.any([opening, ended]));
  const items = calls.make({ attempt, repeatable: true }, options);
  const opened = items.then(() => {});
  // The loop tells of the same failure, so nobody has to await this.
  opened.catch(() => {});
  return {
    opened,
    async *[Symbol.asyncIterator]() {
      try {
        yield* await items;
      } catch (error) {
        if (!calls.wasEnded(options)) throw error;
      }
    },
  };
}
