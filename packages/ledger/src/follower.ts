import { COMMIT_KEY, type Commit, type Entity, entityKey } from '@berth/contracts';
import type { Constraint } from '@berth/fleet';
import type { Log, LogRecord } from '@berth/log';
import { Bell, type Context, FatalError, persist } from '@berth/runtime';
import type { Head, View } from '@berth/view';
import { Books } from './books.ts';
import { decodeValue } from './records.ts';

/** Records that the follower still needed were compacted away. Its books are of no more use: start from empty. */
export class Overtaken extends Error {}

/** Books that show exactly the commit at an offset of the ledger. */
export interface Bookmark {
  readonly books: Books;
  readonly offset: number;
}

/** Keeps a set of books in step with the ledger. Once it has caught up, they only ever show whole transactions. */
export class Follower {
  readonly books: Books;
  /** Rings whenever the follower has read on. */
  readonly progress: Bell;
  /** Whether its last read of the ledger succeeded. */
  reachable = false;
  readonly #log: Log;
  #next: number;
  /** On the way from the start to the end, gaps are expected, and changes need not wait for their commit. */
  #loading: boolean;
  /** The commit that the books were copied at, until it has been found in the ledger. */
  #expected: Head | undefined;
  #uncommitted: LogRecord[] = [];

  /** It reads on from a bookmark, or from the ledger's start into empty books. */
  constructor(log: Log, { clock }: Context, addedConstraints?: readonly Constraint[], from?: Bookmark) {
    this.books = from?.books ?? new Books(addedConstraints);
    this.#log = log;
    this.progress = new Bell(clock);
    this.#next = from ? from.offset + 1 : 0;
    this.#loading = !from;
  }

  /**
   * A follower that starts from a copy of the view. The copy may mix several commits; replaying the ledger from the
   * first of them mends that, as every record is a whole entity. Rejects if the view is away, or is rebuilt meanwhile.
   */
  static async fromView(
    view: View,
    log: Log,
    context: Context,
    addedConstraints?: readonly Constraint[],
  ): Promise<Follower> {
    const follower = new Follower(log, context, addedConstraints);
    let first: Head | undefined;
    let last = 0;
    for await (const { head, rows } of view.scan()) {
      context.signal.throwIfAborted();
      first ??= head;
      if (head.generation !== first.generation || head.sequence < last)
        throw new Error('the view was replaced while it was read');
      last = head.sequence;
      for (const entity of rows.map(decodeValue) as Entity[]) follower.books.set(entityKey(entity), entity);
    }
    const [end = 0] = await log.ends('ledger');
    if (!first || first.offset >= end) throw new Error('the view belongs to another ledger');
    follower.#next = first.offset;
    follower.#expected = first;
    follower.#loading = false;
    return follower;
  }

  /** The view is only a quicker start than the ledger. */
  static async soonest(
    view: View,
    log: Log,
    context: Context,
    addedConstraints?: readonly Constraint[],
  ): Promise<Follower> {
    try {
      return await Follower.fromView(view, log, context, addedConstraints);
    } catch (error) {
      context.signal.throwIfAborted();
      const cause = (error as Error).message;
      context.logger.info({ cause }, `not waiting for ${view.name}: starting from the ledger`);
      return new Follower(log, context, addedConstraints);
    }
  }

  /** Reads on until the context's signal aborts. */
  async follow(context: Context, idleMs: number): Promise<never> {
    const reader = this.#log.reader();
    const poll = (): ReturnType<typeof reader.poll> =>
      reader.poll(
        [{ topic: 'ledger', partition: 0, offset: this.#next }],
        // Loading ends with the first answer that reaches the end, so an empty ledger must not hold that answer back.
        this.#loading ? 0 : idleMs,
        context.signal,
      );
    const onFailure = (): void => {
      this.reachable = false;
    };
    try {
      for (;;) {
        const [slice] = await persist(this.#log.name, poll, context, onFailure);
        this.reachable = true;
        if (!slice) continue;
        for (const record of slice.records) this.#read(record);
        if (this.#expected && slice.next > this.#next)
          throw new Overtaken('the view is behind what the ledger keeps');
        this.#next = slice.next;
        if (slice.caughtUp && this.books.commit?.restoring)
          throw new Error('a restore is under way; if it was cut short, run berth restore again');
        // There is one writer, so what can be read always ends between two transactions.
        if (slice.caughtUp) this.#loading = false;
        // For a large fleet this takes seconds. Put off until an election, it could outlast the lease.
        if (slice.caughtUp) this.books.fleet.refresh();
        this.progress.ring();
      }
    } finally {
      await reader.close();
    }
  }

  /** Waits, while `follow` runs, until the books show a whole commit. Unlike `catchUp`, no open transaction delays it. */
  load({ signal }: Context): Promise<void> {
    return this.progress.until(() => !this.#loading, signal);
  }

  /**
   * Waits, while `follow` runs, until the books hold every result that anyone has seen by now. That takes the high
   * watermark: a result can be read before its transaction's marker has reached the ledger.
   */
  async catchUp(context: Context): Promise<void> {
    const [end = 0] = await persist(this.#log.name, () => this.#log.ends('ledger'), context);
    await this.progress.until(() => this.hasReached(end), context.signal);
  }

  /** Whether the books show a whole commit, and all that lies before the offset. */
  hasReached(offset: number): boolean {
    return !this.#loading && this.#next >= offset;
  }

  #read(record: LogRecord): void {
    if (record.key?.toString() === COMMIT_KEY) this.#commit(decode(record) as Commit, record.offset);
    else if (this.#loading) this.#apply(record);
    else this.#uncommitted.push(record);
  }

  #commit(commit: Commit, offset: number): void {
    if (!this.#loading && !this.#isNext(commit, offset)) {
      throw new Overtaken(`the ledger was compacted past commit ${commit.sequence} before it was read`);
    }
    for (const record of this.#uncommitted) this.#apply(record);
    this.#uncommitted = [];
    this.#expected = undefined;
    this.books.commit = commit;
  }

  #isNext({ ledger, sequence, changes }: Commit, offset: number): boolean {
    const expected = this.#expected;
    if (expected)
      return ledger === expected.ledger && sequence === expected.sequence && offset === expected.offset;
    const { commit } = this.books;
    const follows = commit ? ledger === commit.ledger && sequence === commit.sequence + 1 : sequence === 1;
    return follows && changes === this.#uncommitted.length;
  }

  #apply(record: LogRecord): void {
    this.books.set(String(record.key), decode(record) as Entity | undefined);
  }
}

function decode({ value, offset }: LogRecord): Entity | Commit | undefined {
  try {
    return value === null ? undefined : decodeValue(value.toString());
  } catch (error) {
    throw new FatalError(`can't read the ledger at offset ${offset}: ${(error as Error).message}`);
  }
}
