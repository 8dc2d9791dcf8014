import { isDeepStrictEqual } from 'node:util';
import { type Context, Notifier, retryForever, runUntilFirstExit, type Steps, sumOf } from '@berth/base';
import type { Commit, Fleet } from '@berth/state';
import { type Log, type View, type ViewHead, type ViewRow, ViewTooLarge, ViewUnavailable } from '@berth/transport';
import { Backlog, type CapturedStep, sizeOf } from './backlog.ts';
import type { EncodedChange } from './encoded-change.ts';
import { keysChangedSince } from './ledger-tail.ts';
import { ProviderRows } from './provider-rows.ts';
import { everyRow, type Refill, staleRows } from './refills.ts';
import { rowsOfStep } from './step-rows.ts';
import { TooLargeDetector } from './too-large-detector.ts';

/** A refill renders slices of this size, keeps only a few waiting for Redis, and gives other work its turn. */
const SLICE_SIZE = 2000;
const SLICES_AHEAD = 4;
const MAX_BLOCKING_MS = 15;
/** Backpressure: when more than this is committed but not written, the next step waits up to `MAX_LAG_WAIT_MS`. */
const LAGGING_SIZE = 40_000;
const MAX_LAG_WAIT_MS = 2000;

export interface ViewPublisherDeps {
  readonly fleet: Fleet;
  readonly log: Log;
  readonly view: View;
  readonly idleMs: number;
  /** Resolves once the consumer group has confirmed that this process is still the leader. */
  readonly confirmLeadership: (signal: AbortSignal) => Promise<unknown>;
  readonly newGeneration: () => string;
}

/**
 * Writes committed changes to the view in the background, so that a commit never waits for its own rows. The state may
 * be ahead of the ledger at any moment. So rows are rendered right after each step, and wait for that step's commit.
 */
export class ViewPublisher {
  readonly #deps: ViewPublisherDeps;
  /** Notified when rows become ready to be written, and when some are taken. */
  readonly #ready: Notifier;
  readonly #taken: Notifier;
  readonly #tooLarge: TooLargeDetector;
  #uncommitted: CapturedStep[] = [];
  #committed: Required<CapturedStep> = { ledger: '', sequence: 0, time: 0, offset: 0 };
  /** The step that the state is at. Undefined while a step is half done, and the state must not be read. */
  #lastStep: CapturedStep | undefined;
  /** Undefined while the view's contents are unknown. No rows pile up in an outage, and a refill follows it. */
  #pending: { readonly backlog: Backlog; readonly providerRows: ProviderRows } | undefined;
  /** The head that the next write builds on. That write is refused if the one before it fails. */
  #head: ViewHead | undefined;
  #currentAt: number;

  constructor(deps: ViewPublisherDeps, { clock }: Context) {
    this.#deps = deps;
    this.#ready = new Notifier(clock);
    this.#taken = new Notifier(clock);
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

  /** Called right after a step, and run to its end before the next. Call `onStepHalfDone` at each pause. */
  *capture(changes: readonly EncodedChange[], commit: Commit): Steps {
    const { ledger, sequence, time } = commit;
    const pending = this.#pending;
    const rows = pending ? yield* rowsOfStep(changes, sequence, this.#deps.fleet, pending.providerRows) : [];
    // A repair has begun during a pause, and needs this step too.
    if (this.#pending && this.#pending !== pending) return yield* this.capture(changes, commit);
    const step = { ledger, sequence, time };
    if (!this.#lastStep) this.#ready.notify();
    this.#lastStep = step;
    this.#uncommitted.push(step);
    this.#pending?.backlog.add(rows, step);
  }

  onStepHalfDone(): void {
    this.#lastStep = undefined;
  }

  /** Every step up to this one is committed. `offset` is that of its commit record. */
  onCommitted(sequence: number, offset: number): void {
    const step = this.#uncommitted.find((each) => each.sequence === sequence) as CapturedStep;
    this.#committed = Object.assign(step, { offset });
    this.#uncommitted = this.#uncommitted.filter((each) => each.sequence > sequence);
    this.#ready.notify();
  }

  async waitIfLagging(signal: AbortSignal): Promise<void> {
    if (this.#readySize() > LAGGING_SIZE) await this.#taken.wait(signal, MAX_LAG_WAIT_MS);
  }

  /** Runs until the context's signal aborts. The term's first step must have been committed. */
  async publish(context: Context): Promise<never> {
    for (;;) {
      await retryForever(this.#deps.view.name, () => this.#attempt(context), context);
      if (this.#pending && !this.#hasReadyRows()) await this.#ready.wait(context.signal, this.#deps.idleMs);
      context.signal.throwIfAborted();
    }
  }

  /** Writes the last commits before a stop. */
  async flush(): Promise<void> {
    const backlog = this.#pending?.backlog;
    if (!backlog || backlog.isRefilling) return;
    while (this.#head && this.#hasReadyRows()) await this.#write(backlog).catch(() => false);
  }

  async #attempt(context: Context): Promise<void> {
    let isIntact = false;
    try {
      isIntact = (await this.#update(context)) || (await this.#repair(context));
      if (isIntact) this.#tooLarge.onCurrent();
    } catch (error) {
      if (error instanceof ViewTooLarge) await this.#giveUp(error, context);
      throw error;
    } finally {
      if (!isIntact && !context.signal.aborted) this.#pending = undefined;
    }
  }

  /** Empties the view, which frees Redis's memory, and leaves the reason in its head for the gateways to tell. */
  async #giveUp(problem: ViewTooLarge, { signal }: Context): Promise<void> {
    this.#tooLarge.onTooLarge(problem);
    await this.#deps.confirmLeadership(signal);
    await this.#reset();
  }

  /** Writes what is ready, or else checks the view. Returns false if the view is not as this process left it. */
  async #update({ clock }: Context): Promise<boolean> {
    if (!this.#pending) return false;
    const [now, { sequence }] = [clock.now(), this.#committed];
    const isIntact = this.#hasReadyRows()
      ? await this.#write(this.#pending.backlog)
      : isDeepStrictEqual(await this.#deps.view.head(), this.#head);
    if (isIntact && this.#head?.complete)
      this.#currentAt = Math.max(this.#currentAt, this.#head.sequence === sequence ? now : this.#head.time);
    return isIntact;
  }

  /**
   * Catches a whole view up from the ledger's tail. Any other is of no use to a reader, who may see nothing older than
   * the last answer. So it is deleted and built again in its place, and Redis never needs room for two.
   */
  async #repair(context: Context): Promise<boolean> {
    const { fleet, log, view, confirmLeadership } = this.#deps;
    const { signal } = context;
    this.#pending = undefined;
    const stored = await view.head();
    if (!stored) this.#tooLarge.onMissing();
    // Kafka's fencing does not cover Redis. A replaced leader must not overwrite its successor's view with older state.
    await confirmLeadership(signal);
    const [backlog, providerRows] = [new Backlog(), new ProviderRows(fleet)];
    this.#pending = { backlog, providerRows };
    // The backlog gets every step after this one.
    const { sequence } = this.#uncommitted.at(-1) ?? this.#committed;
    await this.#ready.until(() => this.#committed.sequence >= sequence, signal);
    const keys = stored?.complete ? await keysChangedSince(stored, this.#committed, log, signal) : undefined;
    const source = { fleet, providerRows, sequence: () => this.#lastStep?.sequence ?? 0 };
    const stale = keys && (await staleRows(keys, view, source).catch(ignoreDamage));
    if (stale) this.#head = stored;
    else await this.#reset();
    await runUntilFirstExit(context, [
      (inner) => this.#addInSlices(stale ?? everyRow(source), backlog, inner),
      // With two writers, Redis finds the next write waiting when it has finished one.
      (inner) => this.#writeUntilWhole(backlog, inner),
      (inner) => this.#writeUntilWhole(backlog, inner),
    ]);
    signal.throwIfAborted();
    // Redis evicts before a command, not during one, so even the last write's success proves nothing.
    const result = await view.head();
    if (!result) this.#tooLarge.onMissing();
    if (!result || !this.#head) return false;
    context.logger.info(stale ? 'caught the view up' : 'built the view');
    return true;
  }

  /** Runs until the context's signal aborts. */
  async #addInSlices(refill: Refill, backlog: Backlog, { clock, signal }: Context): Promise<void> {
    const slices: number[] = [];
    let resumedAt = clock.now();
    while (backlog.isRefilling) {
      if (!this.#lastStep) {
        await this.#ready.wait(signal);
        signal.throwIfAborted();
        continue;
      }
      const rows: ViewRow[] = [];
      for (let size = 0; size < SLICE_SIZE && backlog.isRefilling; ) {
        const { done, value = [] } = refill.next() as IteratorResult<readonly ViewRow[], undefined>;
        backlog.isRefilling = !done;
        for (const row of value) rows.push(row);
        size += sumOf(value, sizeOf);
      }
      backlog.add(rows, this.#lastStep);
      this.#ready.notify();
      const oldest = slices.push(backlog.added) >= SLICES_AHEAD ? (slices.shift() as number) : 0;
      // An in-process view takes rows without a turn of the event loop.
      if (Math.abs(clock.now() - resumedAt) >= MAX_BLOCKING_MS) {
        await new Notifier(clock).wait(signal, 0);
        resumedAt = clock.now();
      }
      await this.#taken.until(() => backlog.taken >= oldest, signal);
      signal.throwIfAborted();
    }
    await new Notifier(clock).wait(signal);
  }

  /** Also ends when a write is refused. */
  async #writeUntilWhole(backlog: Backlog, { signal }: Context): Promise<void> {
    while (!signal.aborted) {
      if (!this.#hasReadyRows()) await this.#ready.wait(signal);
      else if (!(await this.#write(backlog)) || this.#head?.complete) return;
    }
  }

  async #reset(): Promise<void> {
    this.#head = this.#incompleteHead();
    await this.#deps.view.reset(this.#head);
    this.#tooLarge.onReset();
  }

  /**
   * Each has its own generation, or a Redis dump taken between two writes would be mistaken for the later one. The
   * problem stays in the head during each new attempt, so that readers are not told to just wait.
   */
  #incompleteHead(): ViewHead {
    const { problem } = this.#tooLarge;
    const generation = this.#deps.newGeneration();
    return { ...this.#committed, generation, complete: false, ...(problem && { problem: problem.message }) };
  }

  async #write(backlog: Backlog): Promise<boolean> {
    const base = this.#head;
    if (!base) return false;
    const { rows, commit } = backlog.take(this.#committed.sequence);
    this.#taken.notify();
    const isNextCommit = base.complete && commit?.sequence !== base.sequence;
    const generation = isNextCommit ? base.generation : this.#deps.newGeneration();
    const next = commit ? { ...commit, generation, complete: true } : this.#incompleteHead();
    this.#head = next;
    let isWritten = false;
    try {
      isWritten = await this.#deps.view.write(base, next, rows);
      return isWritten;
    } finally {
      if (!isWritten) this.#head = undefined;
    }
  }

  #hasReadyRows(): boolean {
    return this.#pending?.backlog.sizeUpTo(this.#committed.sequence) !== undefined;
  }

  #readySize(): number {
    return this.#pending?.backlog.sizeUpTo(this.#committed.sequence) ?? 0;
  }
}

/** Anything may have been written to Redis. A row that can't be decoded calls for a rebuild, and stops nothing. */
function ignoreDamage(error: unknown): undefined {
  if (error instanceof ViewUnavailable) throw error;
  return undefined;
}
