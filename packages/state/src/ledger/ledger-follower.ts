import {
  type Context,
  FatalError,
  Notifier,
  retryForever,
  runInSlices,
  runUntilFirstExit,
  type Steps,
} from '@berth/base';
import { type Log, type LogRecord, type LogSlice, LogTruncated } from '@berth/transport';
import type { Commit, SnapshotPointer } from '../formats/commit.ts';
import type { Entity } from '../formats/entities.ts';
import { COMMIT_KEY, parseEntityKey } from '../formats/keys.ts';
import { decodeLedgerValue } from '../formats/ledger-records.ts';
import { readLastCommit } from './last-commit.ts';
import { readSnapshot } from './snapshot-topic.ts';
import { type StateOptions, StateStore } from './state-store.ts';

const COMMIT_KEY_BYTES = Buffer.from(COMMIT_KEY);

/** Records that the follower needs were compacted away, or lost by Kafka. Its state must be loaded again. */
export class LedgerGapError extends Error {}

/** A state that matches exactly the commit at `offset` in the ledger. */
export interface Checkpoint {
  readonly state: StateStore;
  readonly offset: number;
}

/**
 * Reads the ledger, the compacted topic that holds the cell's state, into a `StateStore`. Once the first load is done,
 * the state shows whole transactions, unless `isMidChange`.
 */
export class LedgerFollower {
  readonly state: StateStore;
  /** Notified after each read of the ledger. */
  readonly progress: Notifier;
  /** Whether its last read of the ledger succeeded. */
  reachable = false;
  /** True while a long change is paused. The state then shows part of a transaction, until `progress` is notified. */
  isMidChange = false;
  readonly #log: Log;
  #nextOffset: number;
  #uncommitted: LogRecord[] = [];

  /** Continues from a checkpoint, or else loads the ledger from its start into an empty state. */
  constructor(log: Log, { clock }: Context, from: Checkpoint | StateOptions = {}) {
    this.state = 'state' in from ? from.state : new StateStore(from);
    this.#log = log;
    this.progress = new Notifier(clock);
    this.#nextOffset = 'state' in from ? from.offset + 1 : 0;
    this.state.fleet.isLoading = !('state' in from);
  }

  /** Starts from the latest snapshot and the ledger's tail. A snapshot only saves time, so any doubt discards it. */
  static async start(log: Log, context: Context, options: StateOptions): Promise<LedgerFollower> {
    const commit = await retryForever(log.name, () => readLastCommit(log, context.signal), context);
    try {
      if (commit?.snapshot)
        return await new LedgerFollower(log, context, options).#load(commit.snapshot, commit, context);
    } catch (error) {
      context.signal.throwIfAborted();
      context.logger.warn({ cause: (error as Error).message }, "can't use the snapshot: reading the whole ledger");
    }
    const follower = new LedgerFollower(log, context, options);
    follower.state.unusableSnapshot = commit?.snapshot;
    return follower;
  }

  async #load(snapshot: SnapshotPointer, { sequence }: Commit, context: Context): Promise<this> {
    const { state } = this;
    await readSnapshot(snapshot, state, this.#log, context);
    this.#nextOffset = snapshot.replayFrom;
    await runUntilFirstExit(context, [(inner) => this.follow(inner, 0), (inner) => this.waitUntilLoaded(inner)]);
    context.signal.throwIfAborted();
    if ((state.commit?.sequence ?? 0) < sequence) throw new Error('it is ahead of the ledger');
    // Compaction keeps the latest record of each key, so all that the tail can have lost is a tombstone.
    if (state.size !== state.commit?.entities) throw new Error('the ledger no longer has all that followed it');
    context.logger.info({ replayed: this.#nextOffset - snapshot.replayFrom }, 'loaded the snapshot');
    return this;
  }

  /** During the first load, compaction gaps are expected and changes are applied without waiting for their commit. */
  get #loading(): boolean {
    return this.state.fleet.isLoading;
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
        const onPause = (): void => {
          this.isMidChange = true;
        };
        await runInSlices(this.#read(slice), context, { onPause });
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

  *#read({ records, next, caughtUp }: LogSlice): Steps {
    const { state } = this;
    for (const record of records) {
      if (record.key?.equals(COMMIT_KEY_BYTES)) yield* this.#commit(decode(record) as Commit);
      else if (this.#loading) yield this.#apply(record);
      else this.#uncommitted.push(record);
    }
    if (caughtUp && state.commit?.restoring)
      throw new Error('a restore is under way; if it was cut short, run berth restore again');
    // Left to the next read, rebuilding the trees of a large fleet would block for a long time.
    if (caughtUp || !this.#loading) yield* state.fleet.refreshInSteps();
    this.#nextOffset = next;
    // There is only one writer, so the readable part of the ledger always ends between two transactions.
    if (caughtUp) state.fleet.isLoading = false;
    this.isMidChange = false;
  }

  *#commit(commit: Commit): Steps {
    if (!this.#loading && !isNextCommit(this.state.commit, commit, this.#uncommitted.length)) {
      throw new LedgerGapError(`the ledger was compacted past commit ${commit.sequence} before it was read`);
    }
    for (const record of this.#uncommitted) yield this.#apply(record);
    this.#uncommitted = [];
    this.state.commit = commit;
  }

  #apply(record: LogRecord): void {
    const entity = decode(record) as Entity | undefined;
    if (entity) this.state.put(entity, false);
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
