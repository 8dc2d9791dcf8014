import { decodeMessage } from '@berth/api';
import { type Context, retryForever } from '@berth/base';
import { isSettled, type LedgerFollower } from '@berth/state';
import type { Log, LogRecord, LogSlice } from '@berth/transport';
import type { SchedulingQueue } from './scheduling-queue.ts';

/** How long a poll of the other partitions may block while one partition has requests that did not fit in the queue. */
const BACKLOG_WAIT_MS = 10;

export interface RequestConsumerDeps {
  readonly log: Log;
  readonly follower: LedgerFollower;
  readonly queue: SchedulingQueue;
  readonly partitions: readonly number[];
  readonly idleMs: number;
}

interface Cursor {
  readonly partition: number;
  /** Where the next fetch starts. */
  offset: number;
  /**
   * The start of the offset range that the next request settles. The range includes gaps such as transaction markers.
   */
  from: number;
  /** Records that have been fetched but not yet added to the queue. */
  buffered: readonly LogRecord[];
  caughtUp: boolean;
}

/** Reads `requests` into the scheduling queue, no faster than requests are settled, so a backlog stays in the log. */
export class RequestConsumer {
  readonly #deps: RequestConsumerDeps;
  readonly #cursors: Cursor[];

  constructor(deps: RequestConsumerDeps) {
    this.#deps = deps;
    this.#cursors = deps.partitions.map((partition) => {
      const { floor } = deps.follower.state.settledOffsets(partition);
      return { partition, offset: floor, from: floor, buffered: [], caughtUp: true };
    });
  }

  async run(context: Context): Promise<never> {
    const { log, follower, queue, idleMs } = this.#deps;
    const reader = log.reader();
    try {
      for (;;) {
        for (const cursor of this.#cursors) this.#enqueue(cursor);
        this.#setBacklog(this.#cursors.some(({ caughtUp, partition }) => !caughtUp && queue.canAccept(partition)));
        const drained = this.#cursors.filter(({ buffered }) => buffered.length === 0);
        if (drained.length === 0) {
          await queue.changed.until(
            () => this.#cursors.some(({ partition }) => queue.canAccept(partition)),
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
        const slices = await retryForever(log.name, () => reader.poll(positions, waitMs, context.signal), context);
        // A caller may have sent a request in reaction to a result, so the state must include that result first.
        if (slices.some(({ records }) => records.length > 0)) await follower.catchUp(context);
        for (const slice of slices) this.#buffer(slice, context);
      }
    } finally {
      await reader.close();
    }
  }

  #buffer({ partition, records, next, caughtUp, expired }: LogSlice, { logger }: Context): void {
    if (expired > 0) logger.error({ topic: 'requests', partition, expired }, 'records expired before they were read');
    const cursor = this.#cursors.find((candidate) => candidate.partition === partition);
    if (cursor) Object.assign(cursor, { offset: next, buffered: records, caughtUp });
  }

  #setBacklog(hasBacklog: boolean): void {
    const { queue } = this.#deps;
    if (queue.hasBacklog && !hasBacklog) queue.changed.notify();
    queue.hasBacklog = hasBacklog;
  }

  #enqueue(cursor: Cursor): void {
    const { queue, follower } = this.#deps;
    const { partition } = cursor;
    const window = follower.state.settledOffsets(partition);
    let taken = 0;
    for (const record of cursor.buffered) {
      if (!queue.canAccept(partition)) break;
      const source = { partition, from: cursor.from, offset: record.offset };
      if (!isSettled(window, record.offset)) queue.add(source, record, decodeMessage('requests', record.value));
      cursor.from = record.offset + 1;
      taken += 1;
    }
    if (taken === 0) return;
    cursor.buffered = cursor.buffered.slice(taken);
    queue.changed.notify();
  }
}
