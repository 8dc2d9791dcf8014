import { isDeepStrictEqual } from 'node:util';
import type { Commit, Entity } from '@berth/contracts';
import type { Books } from '@berth/ledger';
import { Bell, type Context, persist } from '@berth/runtime';
import type { Head, View } from '@berth/view';
import { type Entry, StaleRows } from './stale-rows.ts';

const REBUILD_ROWS_PER_WRITE = 2000;
/** A write is atomic, and blocks Redis. When the view is further behind than this, it is rebuilt in small writes. */
const MOST_ROWS_PER_WRITE = 60_000;
/** Rows can go stale faster than they are written. Past so many, the next step gives the view so long to gain on it. */
const LAGGING_ROWS = 10_000;
const RESPITE_MS = 2000;

export interface PublisherParts {
  readonly books: Books;
  readonly view: View;
  readonly idleMs: number;
  /** Resolves once the group has confirmed that this instance is still the elected one. */
  readonly confirm: (signal: AbortSignal) => Promise<unknown>;
  readonly newGeneration: () => string;
}

type Mark = Pick<Head, 'ledger' | 'sequence' | 'offset'>;

/** Keeps the view in step with the ledger, on the side: a commit never waits for its own rows. */
export class Publisher {
  readonly #parts: PublisherParts;
  readonly #committed: Bell;
  readonly #taken: Bell;
  /** The commit that the tenure started from. A view that shows it can be carried on. */
  readonly #inherited: Commit | undefined;
  /** The commit that the books show; undefined while they hold changes that may never be committed. */
  #mark: Mark | undefined;
  /** What the view holds, and what it lacks. Without the latter, it is to be rebuilt. */
  #head: Head | undefined;
  #stale: StaleRows | undefined;
  #currentAt: number;

  constructor(parts: PublisherParts, { clock }: Context) {
    this.#parts = parts;
    this.#committed = new Bell(clock);
    this.#taken = new Bell(clock);
    this.#inherited = parts.books.commit;
    this.#stale = new StaleRows(parts.books);
    this.#currentAt = clock.now();
  }

  /** The last instant whose state the view is known to show whole, or else the start of the tenure. */
  get currentAt(): number {
    return this.#currentAt;
  }

  suspend(): void {
    this.#mark = undefined;
  }

  resume(entries: readonly Entry[], { ledger, sequence }: Commit, offset: number): void {
    this.#mark = { ledger, sequence, offset };
    this.#stale?.noteCommit(entries);
    this.#committed.ring();
  }

  async respite(signal: AbortSignal): Promise<void> {
    if ((this.#stale?.size ?? 0) > LAGGING_ROWS) await this.#taken.wait(signal, RESPITE_MS);
  }

  /** Runs until the context's signal aborts. */
  async publish(context: Context): Promise<never> {
    for (;;) {
      await persist(this.#parts.view.name, () => this.#attempt(context), context);
      const isBehind = this.#mark && this.#mark.sequence !== this.#head?.sequence;
      if (this.#stale && !isBehind) await this.#committed.wait(context.signal, this.#parts.idleMs);
      context.signal.throwIfAborted();
    }
  }

  /** Writes the last commit before a stop, if that takes no more than one write. */
  async flush(): Promise<void> {
    if (this.#head?.complete && this.#mark && this.#stale)
      await this.#write(this.#head, this.#mark, this.#stale, true).catch(() => false);
  }

  async #attempt(context: Context): Promise<void> {
    let isInStep = false;
    try {
      isInStep = (await this.#carryOn(context)) || (await this.#rebuild(context));
    } finally {
      // After a failure nobody knows what the view holds. Dropping the stale rows also bounds them through an outage.
      if (!isInStep && !context.signal.aborted) this.#stale = undefined;
    }
  }

  async #carryOn(context: Context): Promise<boolean> {
    const { view } = this.#parts;
    const stale = this.#stale;
    if (!stale) return false;
    this.#head ??= this.#inherit(await view.head());
    const head = this.#head;
    if (!head) return false;
    return this.#atCommit(context, async (mark) => {
      const now = context.clock.now();
      const isCurrent =
        mark.sequence === head.sequence
          ? isDeepStrictEqual(await view.head(), head)
          : stale.size <= MOST_ROWS_PER_WRITE && (await this.#write(head, mark, stale, true));
      if (isCurrent) this.#currentAt = now;
      return isCurrent;
    });
  }

  #inherit(head: Head | undefined): Head | undefined {
    const { ledger, sequence } = this.#inherited ?? {};
    return head?.complete && head.ledger === ledger && head.sequence === sequence ? head : undefined;
  }

  /** Each write carries the commits since the last one too, so the view is whole when the last entity is in. */
  async #rebuild(context: Context): Promise<boolean> {
    const { books, view, confirm, newGeneration } = this.#parts;
    this.#stale = undefined;
    await view.head();
    // Kafka doesn't fence Redis. A writer that has been replaced must not put its older state over its successor's.
    await confirm(context.signal);
    const entities = books.entities.values();
    const stale = await this.#atCommit(context, async (mark) => {
      const rows = new StaleRows(books);
      this.#stale = rows;
      this.#head = { ...mark, generation: newGeneration(), complete: false };
      await view.reset(this.#head);
      return rows;
    });
    for (let head = this.#head; head && !head.complete; head = this.#head) {
      const onto = head;
      const written = await this.#atCommit(
        context,
        async (mark) =>
          stale.size <= MOST_ROWS_PER_WRITE && this.#write(onto, mark, stale, fill(stale, entities)),
      );
      if (!written) return false;
    }
    context.logger.info('built the view');
    return true;
  }

  async #write(onto: Head, mark: Mark, stale: StaleRows, complete: boolean): Promise<boolean> {
    // The writes of a rebuild may share a sequence. Without a name for each, a dump from between two would pass for both.
    const generation = onto.complete ? onto.generation : this.#parts.newGeneration();
    const next = { ...mark, generation, complete };
    // Until the write is known to have landed, nothing may be written on top of either head.
    this.#head = undefined;
    const rows = stale.take(mark.sequence);
    this.#taken.ring();
    const written = await this.#parts.view.write(onto, next, rows);
    if (written) this.#head = next;
    return written;
  }

  /** Calls `read` at an instant when the books are exactly as committed. */
  async #atCommit<T>({ signal }: Context, read: (mark: Mark) => Promise<T>): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      if (this.#mark) return read(this.#mark);
      await this.#committed.wait(signal);
    }
  }
}

/** Notes the next entities for a write, and more while commits keep adding to them. True when there are no more. */
function fill(stale: StaleRows, entities: Iterator<Entity>): boolean {
  for (
    let count = REBUILD_ROWS_PER_WRITE + Math.min(stale.size, 2 * REBUILD_ROWS_PER_WRITE);
    count > 0;
    count--
  ) {
    const next = entities.next();
    if (next.done) return true;
    stale.noteEntity(next.value);
  }
  return false;
}
