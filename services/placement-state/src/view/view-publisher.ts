import { isDeepStrictEqual } from 'node:util';
import { type Context, Notifier, retryForever } from '@berth/base';
import type { Commit, Entity, StateStore } from '@berth/state';
import { type View, type ViewHead, ViewTooLarge } from '@berth/transport';
import { DirtyRows, type EncodedChange } from './dirty-rows.ts';
import { TooLargeDetector } from './too-large-detector.ts';

const REBUILD_ROWS_PER_WRITE = 2000;
/** A write is atomic and blocks Redis. A view that is further behind than this is rebuilt in small writes instead. */
const MAX_ROWS_PER_WRITE = 60_000;
/** Backpressure: when more rows than this are dirty, the next step waits up to `MAX_LAG_WAIT_MS` for the view. */
const LAGGING_ROWS = 10_000;
const MAX_LAG_WAIT_MS = 2000;

export interface ViewPublisherDeps {
  readonly state: StateStore;
  readonly view: View;
  readonly idleMs: number;
  /** Resolves once the consumer group has confirmed that this process is still the leader. */
  readonly confirmLeadership: (signal: AbortSignal) => Promise<unknown>;
  readonly newGeneration: () => string;
}

type LedgerPosition = Pick<ViewHead, 'ledger' | 'sequence' | 'offset'>;

/** Writes committed changes to the view in the background, so that a commit never waits for its own rows. */
export class ViewPublisher {
  readonly #deps: ViewPublisherDeps;
  readonly #committed: Notifier;
  readonly #rowsTaken: Notifier;
  /** The commit that the leader term started from. A view at that commit needs no rebuild. */
  readonly #startCommit: Commit | undefined;
  /** The commit that the state matches. Undefined while the state has changes that may never be committed. */
  #position: LedgerPosition | undefined;
  /** The view's current head, and the rows that it lacks. If `#dirty` is undefined, the view must be rebuilt. */
  #head: ViewHead | undefined;
  #dirty: DirtyRows | undefined;
  #captured: Commit | undefined;
  #currentAt: number;
  readonly #tooLarge: TooLargeDetector;

  constructor(deps: ViewPublisherDeps, { clock }: Context) {
    this.#deps = deps;
    this.#committed = new Notifier(clock);
    this.#rowsTaken = new Notifier(clock);
    this.#startCommit = deps.state.commit;
    this.#dirty = new DirtyRows(deps.state);
    this.#currentAt = clock.now();
    this.#tooLarge = new TooLargeDetector(deps.view.name, clock);
  }

  /** The last time at which the view was known to be complete and current, or else the start of the leader term. */
  get currentAt(): number {
    return this.#currentAt;
  }

  get isTooLarge(): boolean {
    return this.#tooLarge.problem !== undefined;
  }

  /** Called right after a step, before its commit. */
  capture(entries: readonly EncodedChange[], commit: Commit): void {
    this.#position = undefined;
    this.#captured = commit;
    this.#dirty?.markCommit(entries);
  }

  onStepFailed(): void {
    this.#position = undefined;
    this.#captured = undefined;
  }

  onCommitted(sequence: number, offset: number): void {
    if (sequence === this.#captured?.sequence) this.#position = { ledger: this.#captured.ledger, sequence, offset };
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

  /** Writes the last commit before a stop, if one write is enough. */
  async flush(): Promise<void> {
    if (this.#head?.complete && this.#position && this.#dirty)
      await this.#write(this.#head, this.#position, this.#dirty, true).catch(() => false);
  }

  async #attempt(context: Context): Promise<void> {
    let isCurrent = false;
    try {
      isCurrent = (await this.#update(context)) || (await this.#rebuild(context));
      if (isCurrent) this.#tooLarge.onCurrent();
    } catch (error) {
      if (error instanceof ViewTooLarge) await this.#giveUp(error, context);
      throw error;
    } finally {
      // After a failure the view's contents are unknown. Dropping the dirty rows also bounds their memory in an outage.
      if (!isCurrent && !context.signal.aborted) this.#dirty = undefined;
    }
  }

  /** Empties the view, which frees Redis's memory, and leaves the reason in its head for the gateways to tell. */
  async #giveUp(problem: ViewTooLarge, context: Context): Promise<void> {
    this.#tooLarge.onTooLarge(problem);
    await this.#startGeneration(context);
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

  /**
   * Each write also carries the commits since the previous one, so the view is current once the last entity is written.
   */
  async #rebuild(context: Context): Promise<boolean> {
    const { state, view } = this.#deps;
    this.#dirty = undefined;
    if (!(await view.head())) this.#tooLarge.onMissing();
    const dirty = await this.#startGeneration(context);
    const entities = state.entities();
    for (let head = this.#head; head && !head.complete; head = this.#head) {
      const base = head;
      const written = await this.#atCommit(
        context,
        async (position) =>
          dirty.size <= MAX_ROWS_PER_WRITE && this.#write(base, position, dirty, markNextEntities(dirty, entities)),
      );
      if (!written) break;
    }
    // Redis evicts before a command, not during one, so even the last write's success proves nothing.
    const stored = await view.head();
    if (!stored) this.#tooLarge.onMissing();
    if (!stored || !this.#head?.complete) return false;
    context.logger.info('built the view');
    return true;
  }

  /** Resets the view, and returns the rows that are dirty from that commit on. */
  async #startGeneration(context: Context): Promise<DirtyRows> {
    const { state, view, confirmLeadership, newGeneration } = this.#deps;
    // Kafka's fencing does not cover Redis. A replaced leader must not overwrite its successor's view with older state.
    await confirmLeadership(context.signal);
    return this.#atCommit(context, async (position) => {
      const rows = new DirtyRows(state);
      this.#dirty = rows;
      this.#head = this.#headAt(position, newGeneration(), false);
      await view.reset(this.#head);
      this.#tooLarge.onReset();
      return rows;
    });
  }

  /** The problem stays in the head during each new attempt, so that readers are not told to just wait. */
  #headAt(position: LedgerPosition, generation: string, complete: boolean): ViewHead {
    const { problem } = this.#tooLarge;
    return { ...position, generation, complete, ...(problem && !complete && { problem: problem.message }) };
  }

  async #write(base: ViewHead, position: LedgerPosition, dirty: DirtyRows, complete: boolean): Promise<boolean> {
    // The writes of a rebuild may share a sequence. Each gets its own generation, or a Redis dump taken between two of
    // them would be mistaken for the later one.
    const generation = base.complete ? base.generation : this.#deps.newGeneration();
    const next = this.#headAt(position, generation, complete);
    // Until the write is known to have succeeded, nothing may be written on top of either head.
    this.#head = undefined;
    const rows = dirty.take(position.sequence);
    this.#rowsTaken.notify();
    const written = await this.#deps.view.write(base, next, rows);
    if (written) this.#head = next;
    return written;
  }

  /** Calls `read` at a moment when the state has no uncommitted changes. */
  async #atCommit<T>({ signal }: Context, read: (position: LedgerPosition) => Promise<T>): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      if (this.#position) return read(this.#position);
      await this.#committed.wait(signal);
    }
  }
}

/**
 * Marks the entities for the next write, with more of them while commits add dirty rows. Returns true after the last.
 */
function markNextEntities(dirty: DirtyRows, entities: Iterator<Entity>): boolean {
  for (let count = REBUILD_ROWS_PER_WRITE + Math.min(dirty.size, 2 * REBUILD_ROWS_PER_WRITE); count > 0; count--) {
    const next = entities.next();
    if (next.done) return true;
    dirty.markEntity(next.value);
  }
  return false;
}
