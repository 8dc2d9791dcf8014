import { type Context, Notifier, retryForever } from '@berth/base';
import { isSettled, type LedgerFollower } from '@berth/state';
import type { Log, LogSlice, TimedRecord } from '@berth/transport';
import type { PendingRequest } from './pending-request.ts';
import type { SchedulingQueue } from './scheduling-queue.ts';
import { isUnkeyed, MAX_SEND_DELAY_MS, orderingTimeOf, seemsPremature } from './workload-order.ts';

/** How long a poll of the other partitions may block while one partition has requests that did not fit in the queue. */
const BACKLOG_WAIT_MS = 10;
/** How long an unkeyed request waits for those that its client sent before it to reach their partitions. */
const UNKEYED_DELAY_MS = 20;
/** How long a request that seems premature waits, at most, for an earlier one that can't be read yet. */
const MAX_HOLD_MS = 10_000;

export interface RequestConsumerDeps {
  readonly log: Log;
  readonly follower: LedgerFollower;
  readonly queue: SchedulingQueue;
  readonly idleMs: number;
  readonly maxBlockingMs: number;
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
  /** The numbers of the last two polls that returned a slice of it, latest first. */
  polls: readonly [number, number];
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
        this.#activate(context.clock.now());
        this.#setBacklog(this.#cursors.some(({ caughtUp, partition }) => !caughtUp && queue.canAccept(partition)));
        const drained = this.#cursors.filter(({ buffered }) => buffered.length === 0);
        if (drained.length === 0) {
          const hasRoom = this.#cursors.some(({ partition }) => queue.canAccept(partition));
          if (!hasRoom) await queue.changed.wait(context.signal, MAX_SEND_DELAY_MS);
          context.signal.throwIfAborted();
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
      this.#cursors.push({ ...position, buffered: [], caughtUp: true, polls: [0, 0], latestTime: 0 });
    }
    return ends;
  }

  #buffer({ partition, records, next, caughtUp, expired }: LogSlice, { logger }: Context): void {
    if (expired > 0) logger.error({ topic: 'requests', partition, expired }, 'records expired before they were read');
    const cursor = this.#cursors[partition] as Cursor;
    Object.assign(cursor, { offset: next, buffered: records, caughtUp, polls: [this.#polls, cursor.polls[0]] });
  }

  #setBacklog(hasBacklog: boolean): void {
    const { queue } = this.#deps;
    if (queue.hasBacklog && !hasBacklog) queue.changed.notify();
    queue.hasBacklog = hasBacklog;
  }

  async #enqueueBuffered(context: Context): Promise<void> {
    const { queue, follower, maxBlockingMs } = this.#deps;
    const { clock, signal } = context;
    const requests: PendingRequest[] = [];
    for (;;) {
      const deadline = clock.now() + maxBlockingMs;
      const hasTime = (): boolean => clock.now() <= deadline;
      for (const cursor of this.#cursors) this.#enqueue(cursor, requests, hasTime);
      if (hasTime()) break;
      await new Notifier(clock).wait(signal, 0);
      signal.throwIfAborted();
    }
    queue.removeSettledByOthers();
    if (requests.length === 0) return;
    if (requests.some((pending) => this.#isSpread(pending))) await new Notifier(clock).wait(signal, UNKEYED_DELAY_MS);
    // A caller may have sent a request in reaction to a result, so the state must include that result first.
    const [ends] = await Promise.all([this.#readEnds(context), follower.catchUp(context)]);
    this.#inactive.push({ requests, ends, polls: this.#polls });
  }

  #enqueue(cursor: Cursor, added: PendingRequest[], hasTime: () => boolean): void {
    const { queue, follower } = this.#deps;
    const { partition } = cursor;
    const window = follower.state.settledOffsets(partition);
    let taken = 0;
    for (const record of cursor.buffered) {
      if (!queue.canAccept(partition) || (taken > 0 && !hasTime())) break;
      const { offset, time, sentAt } = record;
      if (!isSettled(window, offset))
        added.push(...queue.add({ partition, from: cursor.from, offset, time, sentAt }, record));
      cursor.from = offset + 1;
      cursor.latestTime = Math.max(cursor.latestTime, time);
      taken += 1;
    }
    if (taken > 0) cursor.buffered = cursor.buffered.slice(taken);
  }

  #activate(now: number): void {
    const { queue, follower } = this.#deps;
    const hasBacklog = this.#cursors.some(({ buffered, caughtUp }) => buffered.length > 0 || !caughtUp);
    this.#inactive = this.#inactive.filter((inactive) => {
      const limit = Math.min(...this.#cursors.map((cursor) => completeUpTo(cursor, inactive)));
      const isBehindTransaction = this.#cursors.some((cursor) => endsAtOpenTransaction(cursor, inactive));
      const mayHaveOvertaken = (pending: PendingRequest): boolean => {
        const heldMs = Math.abs(now - pending.enqueuedAt);
        const mayBeEarly =
          isBehindTransaction || ((hasBacklog || heldMs < MAX_SEND_DELAY_MS) && this.#isSpread(pending));
        return mayBeEarly && heldMs < MAX_HOLD_MS && seemsPremature(pending, follower.state.fleet);
      };
      queue.activate(inactive.requests.filter((each) => orderingTimeOf(each) <= limit && !mayHaveOvertaken(each)));
      inactive.requests = inactive.requests.filter(({ isActive }) => !isActive);
      return inactive.requests.length > 0;
    });
  }

  /** Whether its client may have sent an earlier request for the workload to another partition. */
  #isSpread(pending: PendingRequest): boolean {
    return this.#cursors.length > 1 && isUnkeyed(pending);
  }
}

/**
 * The time up to which the queue has all the records of a partition that matter to the inactive requests. The oldest
 * request in the queue is never later than that, so some request can always be decided.
 */
function completeUpTo(cursor: Cursor, inactive: Inactive): number {
  if (hasReachedEnd(cursor, inactive) || endsAtOpenTransaction(cursor, inactive)) return Number.POSITIVE_INFINITY;
  // With buffered records, the queue has no room for the rest of a backlog.
  return cursor.buffered.length > 0 ? cursor.latestTime : Number.NEGATIVE_INFINITY;
}

function hasReachedEnd({ partition, buffered, offset }: Cursor, { ends }: Inactive): boolean {
  return (buffered[0]?.offset ?? offset) >= (ends[partition] ?? 0);
}

/** A caller's transaction hides the records behind it. Of the last two slices, the first may be from an older fetch. */
function endsAtOpenTransaction(cursor: Cursor, inactive: Inactive): boolean {
  const { buffered, caughtUp, polls } = cursor;
  return caughtUp && buffered.length === 0 && polls[1] > inactive.polls && !hasReachedEnd(cursor, inactive);
}
