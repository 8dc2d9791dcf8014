import type { Position } from '@berth/api';
import { type Clock, Notifier } from '@berth/base';
import type { LogReader, LogSlice } from './log.ts';

/**
 * For a caller that may use only the start of a slice. It gets the rest at its next poll without a second fetch, along
 * with whatever the other partitions hold by then. Each poll lets the event loop run.
 */
export class BufferedReader implements LogReader {
  readonly #reader: LogReader;
  readonly #clock: Clock;
  #last: readonly LogSlice[] = [];

  constructor(reader: LogReader, clock: Clock) {
    this.#reader = reader;
    this.#clock = clock;
  }

  async poll(cursors: readonly Position[], waitMs: number, signal: AbortSignal): Promise<LogSlice[]> {
    const rests = cursors.map((cursor) => this.#restFrom(cursor));
    const drained = cursors.filter((_, index) => !rests[index]);
    let fetched: LogSlice[] = [];
    if (drained.length === 0) await new Notifier(this.#clock).wait(signal, 0);
    else fetched = await this.#reader.poll(drained, drained.length < cursors.length ? 0 : waitMs, signal);
    signal.throwIfAborted();
    const slices = cursors.flatMap((cursor, index) => rests[index] ?? sliceFor(cursor, fetched) ?? []);
    this.#last = slices;
    return slices;
  }

  close(): Promise<void> {
    return this.#reader.close();
  }

  #restFrom(cursor: Position): LogSlice | undefined {
    const slice = sliceFor(cursor, this.#last);
    const start = slice?.records.findIndex(({ offset }) => offset === cursor.offset) ?? -1;
    // More may have been appended since the fetch.
    return slice && start >= 0
      ? { ...slice, records: slice.records.slice(start), caughtUp: false, expired: 0 }
      : undefined;
  }
}

function sliceFor({ topic, partition }: Position, slices: readonly LogSlice[]): LogSlice | undefined {
  return slices.find((slice) => slice.topic === topic && slice.partition === partition);
}
