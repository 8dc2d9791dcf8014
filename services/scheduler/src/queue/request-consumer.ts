import { type Context, Notifier, retryForever } from '@berth/base';
import { isSettled, type LedgerFollower } from '@berth/state';
import type { Log, LogSlice, TimedRecord } from '@berth/transport';
import type { PendingRequest } from './pending-request.ts';
import type { SchedulingQueue } from './scheduling-queue.ts';
import { isUnkeyed } from './workload-order.ts';

/** How long a poll of the other partitions may block while one partition has requests that did not fit in the queue. */
const BACKLOG_WAIT_MS = 10;
/** How long an unkeyed request waits for those that its client sent before it to reach their partitions. */
const UNKEYED_DELAY_MS = 20;

export interface RequestConsumerDeps {
  readonly log: Log;
  readonly follower: LedgerFollower;
  readonly queue: SchedulingQueue;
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
  buffered: readonly TimedRecord[];
  caughtUp: boolean;
  /** The number of the poll that fetched from it last. */
  poll: number;
  /** The latest time of a record that has been added. */
  latestTime: number;
}

/** Requests that are in the queue, but may still have older ones on other partitions that are not. */
interface Inactive {
  requests: PendingRequest[];
  /** The end of each partition, and the number of polls so far, at a moment after the requests were read. */
  readonly ends: readonly number[];
  readonly polls: number;
}

/**
 * Reads `requests` into the scheduling queue, no faster than requests are settled, so a backlog stays in the log. It
 * reads the partitions of the other schedulers too, since any of them may hold an older request for the same workload.
 */
export class RequestConsumer {
  readonly #deps: RequestConsumerDeps;
  readonly #cursors: Cursor[] = [];
  #inactive: Inactive[] = [];
  #polls = 0;

  constructor(deps: RequestConsumerDeps) {
    this.#deps = deps;
  }

  async run(context: Context): Promise<never> {
    const { log, follower, queue, idleMs } = this.#deps;
    const reader = log.reader();
    const stopListening = follower.progress.listen(() => queue.removeSettledByOthers());
    try {
      await this.#readEnds(context);
      for (;;) {
        await this.#enqueueBuffered(context);
        this.#activate();
        this.#setBacklog(this.#cursors.some(({ caughtUp, partition }) => !caughtUp && queue.canAccept(partition)));
        const drained = this.#cursors.filter(({ buffered }) => buffered.length === 0);
        if (drained.length === 0) {
          await queue.changed.until(
            () => this.#cursors.some(({ partition }) => queue.canAccept(partition)),
            context.signal,
          );
          continue;
        }
        const positions = drained.map(({ partition, offset }) => ({ topic: 'requests' as const, partition, offset }));
        const waitMs = drained.length < this.#cursors.length || this.#inactive.length > 0 ? BACKLOG_WAIT_MS : idleMs;
        this.#polls += 1;
        const slices = await retryForever(log.name, () => reader.poll(positions, waitMs, context.signal), context);
        for (const slice of slices) this.#buffer(slice, context);
      }
    } finally {
      stopListening();
      await reader.close();
    }
  }

  /** It also starts to read any partition that has been added. */
  async #readEnds(context: Context): Promise<number[]> {
    const { log, follower } = this.#deps;
    const ends = await retryForever(log.name, () => log.endOffsets('requests'), context);
    for (let partition = this.#cursors.length; partition < ends.length; partition++) {
      const { floor } = follower.state.settledOffsets(partition);
      const position = { partition, offset: floor, from: floor };
      this.#cursors.push({ ...position, buffered: [], caughtUp: true, poll: 0, latestTime: 0 });
    }
    return ends;
  }

  #buffer({ partition, records, next, caughtUp, expired }: LogSlice, { logger }: Context): void {
    if (expired > 0) logger.error({ topic: 'requests', partition, expired }, 'records expired before they were read');
    Object.assign(this.#cursors[partition] as Cursor, { offset: next, buffered: records, caughtUp, poll: this.#polls });
  }

  #setBacklog(hasBacklog: boolean): void {
    const { queue } = this.#deps;
    if (queue.hasBacklog && !hasBacklog) queue.changed.notify();
    queue.hasBacklog = hasBacklog;
  }

  async #enqueueBuffered(context: Context): Promise<void> {
    const { queue, follower } = this.#deps;
    const requests = this.#cursors.flatMap((cursor) => this.#enqueue(cursor));
    queue.removeSettledByOthers();
    if (requests.length === 0) return;
    if (this.#cursors.length > 1 && requests.some(isUnkeyed))
      await new Notifier(context.clock).wait(context.signal, UNKEYED_DELAY_MS);
    // A caller may have sent a request in reaction to a result, so the state must include that result first.
    const [ends] = await Promise.all([this.#readEnds(context), follower.catchUp(context)]);
    this.#inactive.push({ requests, ends, polls: this.#polls });
  }

  #enqueue(cursor: Cursor): PendingRequest[] {
    const { queue, follower } = this.#deps;
    const { partition } = cursor;
    const window = follower.state.settledOffsets(partition);
    const added: PendingRequest[] = [];
    let taken = 0;
    for (const record of cursor.buffered) {
      if (!queue.canAccept(partition)) break;
      const { offset, time, sentAt } = record;
      if (!isSettled(window, offset))
        added.push(...queue.add({ partition, from: cursor.from, offset, time, sentAt }, record));
      cursor.from = offset + 1;
      cursor.latestTime = Math.max(cursor.latestTime, time);
      taken += 1;
    }
    if (taken > 0) cursor.buffered = cursor.buffered.slice(taken);
    return added;
  }

  #activate(): void {
    this.#inactive = this.#inactive.filter((inactive) => {
      const limit = Math.min(...this.#cursors.map((cursor) => completeUpTo(cursor, inactive)));
      this.#deps.queue.activate(inactive.requests.filter(({ source }) => source.time <= limit));
      inactive.requests = inactive.requests.filter(({ isActive }) => !isActive);
      return inactive.requests.length > 0;
    });
  }
}

/** The time up to which the queue has all the records of a partition that matter to the inactive requests. */
function completeUpTo(cursor: Cursor, { ends, polls }: Inactive): number {
  const [next] = cursor.buffered;
  if ((next?.offset ?? cursor.offset) >= (ends[cursor.partition] ?? 0)) return Number.POSITIVE_INFINITY;
  // The queue has no room for the rest of a backlog, which is newer than what it has.
  if (next) return cursor.latestTime;
  // A caller's open transaction keeps a partition from being read to its end.
  return cursor.caughtUp && cursor.poll > polls ? Number.POSITIVE_INFINITY : Number.NEGATIVE_INFINITY;
}
