import { type Context, FatalError, Notifier, retryForever } from '@berth/base';
import { type Log, type LogRecord, LogTruncated, type View, type ViewHead } from '@berth/transport';
import type { Constraint } from '../constraints/constraint.ts';
import { COMMIT_KEY, type Commit, type Entity, entityKey } from '../formats/entities.ts';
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
  /** After a start from the view: the commit that the view showed, until the follower finds it in the ledger. */
  #viewHead: ViewHead | undefined;
  /** A copy of the view mixes several commits until the ledger has been replayed up to this offset. */
  #mixedUntil = 0;
  #uncommitted: LogRecord[] = [];

  /** Continues from a checkpoint, or else loads the ledger from its start into an empty state. */
  constructor(log: Log, { clock }: Context, addedConstraints?: readonly Constraint[], from?: Checkpoint) {
    this.state = from?.state ?? new StateStore(addedConstraints);
    this.#log = log;
    this.progress = new Notifier(clock);
    this.#nextOffset = from ? from.offset + 1 : 0;
    this.#loading = !from;
  }

  /**
   * Starts from a copy of the view. The copy may mix several commits. Replaying the ledger from the earliest of them
   * to the latest repairs that, because every record holds a whole entity, and only then is the first load done.
   * Rejects if the view is unavailable or is rebuilt meanwhile.
   */
  static async fromView(
    view: View,
    log: Log,
    context: Context,
    addedConstraints?: readonly Constraint[],
  ): Promise<LedgerFollower> {
    const follower = new LedgerFollower(log, context, addedConstraints);
    let first: ViewHead | undefined;
    let last = 0;
    for await (const { head, rows } of view.scan()) {
      context.signal.throwIfAborted();
      first ??= head;
      if (head.generation !== first.generation || head.sequence < last)
        throw new Error('the view was replaced while it was read');
      last = head.sequence;
      follower.#mixedUntil = head.offset + 1;
      for (const entity of rows.map(decodeLedgerValue) as Entity[]) follower.state.set(entityKey(entity), entity);
    }
    const [end = 0] = await log.endOffsets('ledger');
    if (!first || first.offset >= end) throw new Error('the view belongs to another ledger');
    follower.#nextOffset = first.offset;
    follower.#viewHead = first;
    follower.#loading = false;
    return follower;
  }

  /** The view only makes the start faster, so any failure to read it falls back to the ledger. */
  static async fromViewOrLedger(
    view: View,
    log: Log,
    context: Context,
    addedConstraints?: readonly Constraint[],
  ): Promise<LedgerFollower> {
    try {
      return await LedgerFollower.fromView(view, log, context, addedConstraints);
    } catch (error) {
      context.signal.throwIfAborted();
      const cause = (error as Error).message;
      context.logger.info({ cause }, `not waiting for ${view.name}: starting from the ledger`);
      return new LedgerFollower(log, context, addedConstraints);
    }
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
        if (this.#viewHead && slice.next > this.#nextOffset)
          throw new LedgerGapError('the view is behind what the ledger keeps');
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
    return !this.#loading && this.#nextOffset >= Math.max(offset, this.#mixedUntil);
  }

  #read(record: LogRecord): void {
    if (record.key?.toString() === COMMIT_KEY) this.#commit(decode(record) as Commit, record.offset);
    else if (this.#loading) this.#apply(record);
    else this.#uncommitted.push(record);
  }

  #commit(commit: Commit, offset: number): void {
    if (!this.#loading && !this.#isNext(commit, offset)) {
      throw new LedgerGapError(`the ledger was compacted past commit ${commit.sequence} before it was read`);
    }
    for (const record of this.#uncommitted) this.#apply(record);
    this.#uncommitted = [];
    this.#viewHead = undefined;
    this.state.commit = commit;
  }

  #isNext({ ledger, sequence, changes }: Commit, offset: number): boolean {
    const viewHead = this.#viewHead;
    if (viewHead) return ledger === viewHead.ledger && sequence === viewHead.sequence && offset === viewHead.offset;
    const { commit } = this.state;
    const follows = commit ? ledger === commit.ledger && sequence === commit.sequence + 1 : sequence === 1;
    return follows && changes === this.#uncommitted.length;
  }

  #apply(record: LogRecord): void {
    this.state.set(String(record.key), decode(record) as Entity | undefined);
  }
}

function decode({ value, offset }: LogRecord): Entity | Commit | undefined {
  try {
    return value === null ? undefined : decodeLedgerValue(value.toString());
  } catch (error) {
    throw new FatalError(`can't read the ledger at offset ${offset}: ${(error as Error).message}`);
  }
}
