import { isDeepStrictEqual } from 'node:util';
import { type Context, Notifier, retryForever } from '@berth/base';
import type { Commit, Entity, StateStore } from '@berth/state';
import type { View, ViewHead } from '@berth/transport';
import { DirtyRows, type EncodedChange } from './dirty-rows.ts';

const REBUILD_ROWS_PER_WRITE = 2000;
/** A write is atomic, and blocks Redis. When the view is further behind than this, it is rebuilt in small writes. */
const MAX_ROWS_PER_WRITE = 60_000;
/** Rows can go stale faster than they are written. Past so many, the next step gives the view so long to gain on it. */
const LAGGING_ROWS = 10_000;
const MAX_LAG_WAIT_MS = 2000;

export interface ViewPublisherDeps {
  readonly state: StateStore;
  readonly view: View;
  readonly idleMs: number;
  /** Resolves once the group has confirmed that this instance is still the elected one. */
  readonly confirmLeadership: (signal: AbortSignal) => Promise<unknown>;
  readonly newGeneration: () => string;
}

type LedgerPosition = Pick<ViewHead, 'ledger' | 'sequence' | 'offset'>;

/** Keeps the view in step with the ledger, on the side: a commit never waits for its own rows. */
export class ViewPublisher {
  readonly #deps: ViewPublisherDeps;
  readonly #committed: Notifier;
  readonly #rowsTaken: Notifier;
  /** The commit that the tenure started from. A view that shows it can be carried on. */
  readonly #startCommit: Commit | undefined;
  /** The commit that the books show; undefined while they hold changes that may never be committed. */
  #position: LedgerPosition | undefined;
  /** What the view holds, and what it lacks. Without the latter, it is to be rebuilt. */
  #head: ViewHead | undefined;
  #dirty: DirtyRows | undefined;
  #currentAt: number;

  constructor(deps: ViewPublisherDeps, { clock }: Context) {
    this.#deps = deps;
    this.#committed = new Notifier(clock);
    this.#rowsTaken = new Notifier(clock);
    this.#startCommit = deps.state.commit;
    this.#dirty = new DirtyRows(deps.state);
    this.#currentAt = clock.now();
  }

  /** The last instant whose state the view is known to show whole, or else the start of the tenure. */
  get currentAt(): number {
    return this.#currentAt;
  }

  suspend(): void {
    this.#position = undefined;
  }

  resume(entries: readonly EncodedChange[], { ledger, sequence }: Commit, offset: number): void {
    this.#position = { ledger, sequence, offset };
    this.#dirty?.markCommit(entries);
    this.#committed.notify();
  }

  async waitIfLagging(signal: AbortSignal): Promise<void> {
    if ((this.#dirty?.size ?? 0) > LAGGING_ROWS) await this.#rowsTaken.wait(signal, MAX_LAG_WAIT_MS);
  }

  /** Runs until the context's signal aborts. */
  async publish(context: Context): Promise<never> {
    for (;;) {
      await retryForever(this.#deps.view.name, () => this.#attempt(context), context);
      const isBehind = this.#position && this.#position.sequence !== this.#head?.sequence;
      if (this.#dirty && !isBehind) await this.#committed.wait(context.signal, this.#deps.idleMs);
      context.signal.throwIfAborted();
    }
  }

  /** Writes the last commit before a stop, if that takes no more than one write. */
  async flush(): Promise<void> {
    if (this.#head?.complete && this.#position && this.#dirty)
      await this.#write(this.#head, this.#position, this.#dirty, true).catch(() => false);
  }

  async #attempt(context: Context): Promise<void> {
    let isCurrent = false;
    try {
      isCurrent = (await this.#update(context)) || (await this.#rebuild(context));
    } finally {
      // After a failure nobody knows what the view holds. Dropping the stale rows also bounds them through an outage.
      if (!isCurrent && !context.signal.aborted) this.#dirty = undefined;
    }
  }

  async #update(context: Context): Promise<boolean> {
    const { view } = this.#deps;
    const dirty = this.#dirty;
    if (!dirty) return false;
    this.#head ??= this.#reusableHead(await view.head());
    const head = this.#head;
    if (!head) return false;
    return this.#atCommit(context, async (position) => {
      const now = context.clock.now();
      const isCurrent =
        position.sequence === head.sequence
          ? isDeepStrictEqual(await view.head(), head)
          : dirty.size <= MAX_ROWS_PER_WRITE && (await this.#write(head, position, dirty, true));
      if (isCurrent) this.#currentAt = now;
      return isCurrent;
    });
  }

  #reusableHead(head: ViewHead | undefined): ViewHead | undefined {
    const { ledger, sequence } = this.#startCommit ?? {};
    return head?.complete && head.ledger === ledger && head.sequence === sequence ? head : undefined;
  }

  /** Each write carries the commits since the last one too, so the view is whole when the last entity is in. */
  async #rebuild(context: Context): Promise<boolean> {
    const { state, view, confirmLeadership, newGeneration } = this.#deps;
    this.#dirty = undefined;
    await view.head();
    // Kafka doesn't fence Redis. A writer that has been replaced must not put its older state over its successor's.
    await confirmLeadership(context.signal);
    const entities = state.entities.values();
    const dirty = await this.#atCommit(context, async (position) => {
      const rows = new DirtyRows(state);
      this.#dirty = rows;
      this.#head = { ...position, generation: newGeneration(), complete: false };
      await view.reset(this.#head);
      return rows;
    });
    for (let head = this.#head; head && !head.complete; head = this.#head) {
      const base = head;
      const written = await this.#atCommit(
        context,
        async (position) =>
          dirty.size <= MAX_ROWS_PER_WRITE &&
          this.#write(base, position, dirty, markNextEntities(dirty, entities)),
      );
      if (!written) return false;
    }
    context.logger.info('built the view');
    return true;
  }

  async #write(
    base: ViewHead,
    position: LedgerPosition,
    dirty: DirtyRows,
    complete: boolean,
  ): Promise<boolean> {
    // The writes of a rebuild may share a sequence. Without a name for each, a dump from between two would pass for both.
    const generation = base.complete ? base.generation : this.#deps.newGeneration();
    const next = { ...position, generation, complete };
    // Until the write is known to have landed, nothing may be written on top of either head.
    this.#head = undefined;
    const rows = dirty.take(position.sequence);
    this.#rowsTaken.notify();
    const written = await this.#deps.view.write(base, next, rows);
    if (written) this.#head = next;
    return written;
  }

  /** Calls `read` at an instant when the books are exactly as committed. */
  async #atCommit<T>({ signal }: Context, read: (position: LedgerPosition) => Promise<T>): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      if (this.#position) return read(this.#position);
      await this.#committed.wait(signal);
    }
  }
}

/** Notes the next entities for a write, and more while commits keep adding to them. True when there are no more. */
function markNextEntities(dirty: DirtyRows, entities: Iterator<Entity>): boolean {
  for (
    let count = REBUILD_ROWS_PER_WRITE + Math.min(dirty.size, 2 * REBUILD_ROWS_PER_WRITE);
    count > 0;
    count--
  ) {
    const next = entities.next();
    if (next.done) return true;
    dirty.markEntity(next.value);
  }
  return false;
}
