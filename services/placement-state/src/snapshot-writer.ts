import { type Context, Notifier } from '@berth/base';
import { type SnapshotPointer, type StateStore, writeSnapshot } from '@berth/state';
import type { Log } from '@berth/transport';

/** A service replays this many ledger records in about a second. */
export const SNAPSHOT_AFTER_RECORDS = 150_000;
/** Writing an entity or a receipt to a snapshot takes about this share of the time that replaying a record does. */
const RECORDS_PER_ENTITY = 1 / 16;
/** Kafka drops the ledger's tombstones after a day, and a snapshot is useless without those that follow it. */
const MAX_AGE_MS = 6 * 3_600_000;

export interface SnapshotWriterDeps {
  readonly state: StateStore;
  readonly log: Log;
  readonly isMidStep: () => boolean;
  /** The fewest ledger records between two snapshots. */
  readonly afterRecords: number;
  /** The state may have been ahead of the ledger, so a snapshot counts only once a later commit points to it. */
  readonly onWritten: (pointer: SnapshotPointer) => void;
}

/** Writes a snapshot whenever the ledger's tail has become long, while the leader goes on with its work. */
export class SnapshotWriter {
  readonly #deps: SnapshotWriterDeps;
  readonly #committed: Notifier;
  #latest: SnapshotPointer | undefined;
  /** Of the last attempt, so that one that fails is not repeated at once. */
  #attempt: Pick<SnapshotPointer, 'replayFrom' | 'time'>;
  /** The offset after the last commit. */
  #ledgerEnd = 0;

  constructor(deps: SnapshotWriterDeps, { clock }: Context) {
    this.#deps = deps;
    this.#committed = new Notifier(clock);
    this.#latest = deps.state.commit?.snapshot;
    this.#attempt = this.#latest ?? { replayFrom: 0, time: Number.POSITIVE_INFINITY };
    // No other start should be as slow as this one.
    if (this.#latest && this.#latest.last === deps.state.unusableSnapshot?.last)
      this.#attempt = { replayFrom: 0, time: 0 };
  }

  onCommitted(offset: number): void {
    this.#ledgerEnd = offset + 1;
    this.#committed.notify();
  }

  async run(context: Context): Promise<never> {
    const { clock, signal } = context;
    for (;;) {
      const expiresInMs = this.#attempt.time + MAX_AGE_MS - clock.now();
      if (this.#isTailLong || expiresInMs <= 0) await this.#write(context);
      else await this.#committed.wait(signal, Math.min(expiresInMs, MAX_AGE_MS));
      signal.throwIfAborted();
    }
  }

  get #isTailLong(): boolean {
    const { state, afterRecords } = this.#deps;
    const worthwhile = (state.size + state.receipts.receiptCount) * RECORDS_PER_ENTITY;
    return this.#ledgerEnd - this.#attempt.replayFrom >= Math.max(afterRecords, worthwhile);
  }

  async #write({ clock, logger, signal }: Context): Promise<void> {
    const { state, log, isMidStep, onWritten } = this.#deps;
    const slot = this.#latest?.slot === 0 ? 1 : 0;
    const attempt = { replayFrom: this.#ledgerEnd, time: clock.now() };
    this.#attempt = attempt;
    const source = { state, isMidStep, untilCommit: () => this.#committed.wait(signal) };
    try {
      this.#latest = { ...(await writeSnapshot(source, slot, log, signal)), slot, ...attempt };
      logger.info({ durationMs: clock.now() - attempt.time }, 'wrote a snapshot');
      onWritten(this.#latest);
    } catch (error) {
      signal.throwIfAborted();
      logger.warn({ cause: (error as Error).message }, "can't write a snapshot, so services start more slowly");
    }
  }
}
