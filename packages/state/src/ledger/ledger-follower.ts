import { type Context, FatalError, Notifier, retryForever } from '@berth/base';
import { type Log, type LogRecord, LogTruncated } from '@berth/transport';
import type { Constraint } from '../constraints/constraint.ts';
import type { Commit } from '../formats/commit.ts';
import type { Entity } from '../formats/entities.ts';
import { COMMIT_KEY, parseEntityKey } from '../formats/keys.ts';
import { decodeLedgerValue } from '../formats/ledger-records.ts';
import { StateStore } from './state-store.ts';

/** Records that the follower needs were compacted away, or lost by Kafka. Its state must be loaded again. */
export class LedgerGapError extends Error {}

/** A state that matches exactly the commit at `offset` in the ledger. */
export interface Checkpoint {
  readonly state: StateStore;
  readonly offset: number;
}

/**
 * Reads the ledger, the compacted topic that holds the cell's state, into a `StateStore`. Once the first load is done,
 * the state only ever shows whole transactions.
 */
export class LedgerFollower {
  readonly state: StateStore;
  /** Notified after each read of the ledger. */
  readonly progress: Notifier;
  /** Whether its last read of the ledger succeeded. */
  reachable = false;
  readonly #log: Log;
  #nextOffset: number;
  /** During the first load, compaction gaps are expected and changes are applied without waiting for their commit. */
  #loading: boolean;
  #uncommitted: LogRecord[] = [];

  /** Continues from a checkpoint, or else loads the ledger from its start into an empty state. */
  constructor(log: Log, { clock }: Context, addedConstraints?: readonly Constraint[], from?: Checkpoint) {
    this.state = from?.state ?? new StateStore(addedConstraints);
    this.#log = log;
    this.progress = new Notifier(clock);
    this.#nextOffset = from ? from.offset + 1 : 0;
    this.#loading = !from;
  }

  /** Reads the ledger until the context's signal aborts. `beforeChange` can delay each change to the state. */
  async follow(context: Context, idleMs: number, beforeChange?: () => Promise<void>): Promise<never> {
    const reader = this.#log.reader();
    const poll = (): ReturnType<typeof reader.poll> =>
      reader.poll(
        [{ topic: 'ledger', partition: 0, offset: this.#nextOffset }],
        // Loading ends at the first poll that reaches the end, so that poll must not block on an empty ledger.
        this.#loading ? 0 : idleMs,
        context.signal,
      );
    const onFailure = (): void => {
      this.reachable = false;
    };
    try {
      for (;;) {
        const [slice] = await retryForever(this.#log.name, poll, context, onFailure);
        this.reachable = true;
        if (!slice) continue;
        if (beforeChange) await beforeChange();
        for (const record of slice.records) this.#read(record);
        this.#nextOffset = slice.next;
        if (slice.caughtUp && this.state.commit?.restoring)
          throw new Error('a restore is under way; if it was cut short, run berth restore again');
        // There is only one writer, so the readable part of the ledger always ends between two transactions.
        if (slice.caughtUp) this.#loading = false;
        // Building the trees of a large fleet takes seconds. If it were left until an election, the lease could expire.
        if (slice.caughtUp) this.state.fleet.refresh();
        this.progress.notify();
      }
    } catch (error) {
      throw error instanceof LogTruncated ? new LedgerGapError(error.message) : error;
    } finally {
      await reader.close();
    }
  }

  /** Waits until the first load is done. Unlike `catchUp`, it is not delayed by an open transaction. Needs `follow`. */
  waitUntilLoaded({ signal }: Context): Promise<void> {
    return this.progress.until(() => this.hasReached(0), signal);
  }

  /**
   * Waits until the state includes every result that anyone has seen so far. `follow` must be running. It waits for the
   * high watermark, because a result can be read before its transaction's marker has reached the ledger.
   */
  async catchUp(context: Context): Promise<void> {
    const [end = 0] = await retryForever(this.#log.name, () => this.#log.endOffsets('ledger'), context);
    await this.progress.until(() => this.hasReached(end), context.signal);
  }

  /** Whether the first load is done and the state includes everything before the offset. */
  hasReached(offset: number): boolean {
    return !this.#loading && this.#nextOffset >= offset;
  }

  #read(record: LogRecord): void {
    if (record.key?.toString() === COMMIT_KEY) this.#commit(decode(record) as Commit);
    else if (this.#loading) this.#apply(record);
    else this.#uncommitted.push(record);
  }

  #commit(commit: Commit): void {
    if (!this.#loading && !isNextCommit(this.state.commit, commit, this.#uncommitted.length)) {
      throw new LedgerGapError(`the ledger was compacted past commit ${commit.sequence} before it was read`);
    }
    for (const record of this.#uncommitted) this.#apply(record);
    this.#uncommitted = [];
    this.state.commit = commit;
  }

  #apply(record: LogRecord): void {
    const entity = decode(record) as Entity | undefined;
    if (entity) this.state.put(entity);
    else this.state.remove(parseEntityKey(String(record.key)));
  }
}

/** Whether nothing is missing between two commits, given the number of records that were read between them. */
export function isNextCommit(
  previous: Commit | undefined,
  { ledger, sequence, changes }: Commit,
  records: number,
): boolean {
  const follows = previous ? ledger === previous.ledger && sequence === previous.sequence + 1 : sequence === 1;
  return follows && changes === records;
}

function decode({ value, offset }: LogRecord): Entity | Commit | undefined {
  try {
    return value === null ? undefined : decodeLedgerValue(value.toString());
  } catch (error) {
    throw new FatalError(`can't read the ledger at offset ${offset}: ${(error as Error).message}`);
  }
}
