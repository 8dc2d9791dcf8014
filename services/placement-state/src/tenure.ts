import {
  COMMIT_KEY,
  formatPosition,
  type Outcome,
  STATE_INPUTS,
  type StateInput,
  traceOf,
} from '@berth/contracts';
import { type Bookmark, type Books, ledgerRecord } from '@berth/ledger';
import {
  type Lease,
  type Log,
  type Membership,
  type OutgoingRecord,
  type Slice,
  untilLost,
  type Writer,
} from '@berth/log';
import type { Plugins } from '@berth/plugins';
import { type Context, persist, randomId, runTogether } from '@berth/runtime';
import type { View } from '@berth/view';
import { InputFault, Machine, type Step } from './machine/machine.ts';
import { Publisher } from './view/publisher.ts';
import { entryOf } from './view/stale-rows.ts';

const MOST_POISONED = 1000;
/** A step holds the thread. While a large heap is being collected, a full one could outlast the lease. */
const LONGEST_STEP_MS = 500;

export interface TenureParts {
  readonly log: Log;
  readonly view: View;
  readonly idleMs: number;
  readonly plugins: Plugins;
  readonly books: Books;
  readonly writer: Writer;
  readonly membership: Membership;
  readonly lease: Lease;
  readonly poisoned: Set<string>;
  readonly onCommit: (outcomes: readonly Outcome[], durationMs: number) => void;
}

/** How the active writer stands, for monitoring. The books may be one commit ahead of the ledger. */
export interface StateVitals {
  readonly books: Books;
  /** The next offset to read in each input. */
  readonly positions: Readonly<Record<StateInput, number>>;
  readonly viewStaleMs: number;
}

/** One spell as the active writer: read, step the machine, commit, and tell the view. */
export class Tenure {
  /** Whether its last read of the inputs succeeded. */
  reachable = true;
  readonly #parts: TenureParts;
  readonly #context: Context;
  readonly #machine: Machine;
  readonly #publisher: Publisher;
  /** Undefined while the books may hold changes that the ledger lacks. */
  #bookmark: Bookmark | undefined;

  constructor(parts: TenureParts, context: Context) {
    const { books, view, membership, poisoned, idleMs, plugins } = parts;
    this.#parts = parts;
    this.#context = context;
    const ledger = books.commit?.ledger ?? randomId(context);
    this.#machine = new Machine(books, { ledger, poisoned, idleMs, plugins }, context.clock.now());
    this.#publisher = new Publisher(
      {
        books,
        view,
        idleMs,
        confirm: (signal) => membership.lease(signal),
        newGeneration: () => randomId(context),
      },
      context,
    );
  }

  get vitals(): StateVitals {
    const viewStaleMs = Math.max(0, this.#context.clock.now() - this.#publisher.currentAt);
    return { books: this.#parts.books, positions: this.#machine.positions, viewStaleMs };
  }

  /**
   * Resolves when the lease is lost or the service stops, with a bookmark if the books are as last committed.
   * Rejects when a commit fails.
   */
  async serve(onActive: () => void): Promise<Bookmark | undefined> {
    await this.#commit(this.#machine.takeOver(this.#context.clock.now()));
    onActive();
    await runTogether(this.#context, [
      (context) => this.#process(context),
      (context) => this.#publisher.publish(context),
      ({ signal }) => untilLost(this.#parts.lease, signal),
    ]);
    // Safe without the lease too: it writes committed state, and only onto a view that no successor has touched.
    await this.#publisher.flush();
    return this.#bookmark;
  }

  async #process(context: Context): Promise<never> {
    const { log } = this.#parts;
    const { clock, signal } = context;
    const reader = log.reader();
    const poll = (): Promise<Slice[]> => {
      const cursors = STATE_INPUTS.map((topic) => ({
        topic,
        partition: 0,
        offset: this.#machine.positions[topic],
      }));
      return reader.poll(cursors, this.#machine.patienceMs(clock.now()), signal);
    };
    const onFailure = (): void => {
      this.reachable = false;
    };
    try {
      for (;;) {
        const slices = await persist(log.name, poll, context, onFailure);
        this.reachable = true;
        const step = this.#step(slices);
        if (step) await this.#commit(step);
        await this.#publisher.respite(signal);
      }
    } finally {
      await reader.close();
    }
  }

  #step(slices: readonly Slice[]): Step | undefined {
    const { logger, clock } = this.#context;
    for (const { topic, expired } of slices) {
      if (expired > 0) logger.error({ topic, expired }, 'records expired before they were read');
    }
    try {
      const start = clock.now();
      return this.#machine.step(slices, start, () => clock.now() - start > LONGEST_STEP_MS);
    } catch (error) {
      this.#distrustBooks();
      if (error instanceof InputFault) {
        const { poisoned } = this.#parts;
        if (poisoned.size >= MOST_POISONED) poisoned.clear();
        poisoned.add(formatPosition(error.position));
        logger.error({ err: error.cause }, error.message);
      }
      throw error;
    }
  }

  async #commit({ changes, answers, outcomes, commit }: Step): Promise<void> {
    const { clock, logger } = this.#context;
    const start = clock.now();
    const records: OutgoingRecord[] = [...answers];
    const entries = Array.from(changes, ([key, change]) => entryOf(key, change));
    for (const { key, value } of entries) records.push({ topic: 'ledger', key, value });
    records.push(ledgerRecord(COMMIT_KEY, commit));
    this.#distrustBooks();
    const { offset } = await this.#parts.writer.commit(records);
    this.#bookmark = { books: this.#parts.books, offset };
    this.#publisher.resume(entries, commit, offset);
    this.#parts.onCommit(outcomes, Math.max(0, clock.now() - start));
    if (!logger.isLevelEnabled('debug')) return;
    for (const { topic, value } of answers)
      if (topic === 'results') logger.debug(traceOf(JSON.parse(String(value))), 'answered');
  }

  #distrustBooks(): void {
    this.#bookmark = undefined;
    this.#publisher.suspend();
  }
}
