import { decodeMessage } from '@berth/contracts';
import { type Follower, isSettled } from '@berth/ledger';
import type { Log, LogRecord, Slice } from '@berth/log';
import { type Context, persist } from '@berth/runtime';
import type { Docket } from './docket.ts';

/** How long the other partitions are waited on while one has requests that the docket had no room for. */
const BACKLOG_WAIT_MS = 10;

export interface IntakeParts {
  readonly log: Log;
  readonly follower: Follower;
  readonly docket: Docket;
  readonly partitions: readonly number[];
  readonly idleMs: number;
}

interface Cursor {
  readonly partition: number;
  /** Where the next fetch starts. */
  offset: number;
  /** The first offset that no request's source covers yet. */
  from: number;
  /** Fetched and not yet admitted. */
  backlog: readonly LogRecord[];
  caughtUp: boolean;
}

/** Reads requests into the docket, no faster than they are settled: a backlog stays in the log. */
export class Intake {
  readonly #parts: IntakeParts;
  readonly #cursors: Cursor[];

  constructor(parts: IntakeParts) {
    this.#parts = parts;
    this.#cursors = parts.partitions.map((partition) => {
      const { floor } = parts.follower.books.window(partition);
      return { partition, offset: floor, from: floor, backlog: [], caughtUp: true };
    });
  }

  async run(context: Context): Promise<never> {
    const { log, follower, docket, idleMs } = this.#parts;
    const reader = log.reader();
    try {
      for (;;) {
        for (const cursor of this.#cursors) this.#admit(cursor);
        this.#tell(this.#cursors.some(({ caughtUp, partition }) => !caughtUp && docket.hasRoom(partition)));
        const drained = this.#cursors.filter(({ backlog }) => backlog.length === 0);
        if (drained.length === 0) {
          await docket.changed.until(
            () => this.#cursors.some(({ partition }) => docket.hasRoom(partition)),
            context.signal,
          );
          continue;
        }
        const positions = drained.map(({ partition, offset }) => ({
          topic: 'requests' as const,
          partition,
          offset,
        }));
        const waitMs = drained.length < this.#cursors.length ? BACKLOG_WAIT_MS : idleMs;
        const slices = await persist(log.name, () => reader.poll(positions, waitMs, context.signal), context);
        // A request may have been sent because of a result, so it is decided on books that hold that result.
        if (slices.some(({ records }) => records.length > 0)) await follower.catchUp(context);
        for (const slice of slices) this.#keep(slice, context);
      }
    } finally {
      await reader.close();
    }
  }

  #keep({ partition, records, next, caughtUp, expired }: Slice, { logger }: Context): void {
    if (expired > 0)
      logger.error({ topic: 'requests', partition, expired }, 'records expired before they were read');
    const cursor = this.#cursors.find((candidate) => candidate.partition === partition);
    if (cursor) Object.assign(cursor, { offset: next, backlog: records, caughtUp });
  }

  #tell(isFilling: boolean): void {
    const { docket } = this.#parts;
    if (docket.isFilling && !isFilling) docket.changed.ring();
    docket.isFilling = isFilling;
  }

  #admit(cursor: Cursor): void {
    const { docket, follower } = this.#parts;
    const { partition } = cursor;
    const window = follower.books.window(partition);
    let taken = 0;
    for (const record of cursor.backlog) {
      if (!docket.hasRoom(partition)) break;
      const source = { partition, from: cursor.from, offset: record.offset };
      if (!isSettled(window, record.offset))
        docket.admit(source, record, decodeMessage('requests', record.value));
      cursor.from = record.offset + 1;
      taken += 1;
    }
    if (taken === 0) return;
    cursor.backlog = cursor.backlog.slice(taken);
    docket.changed.ring();
  }
}
