import type { Context } from '@berth/base';
import { COMMIT_KEY, type Commit, decodeLedgerValue } from '@berth/state';
import type { Log, LogReader, LogRecord, ViewHead } from '@berth/transport';
import { unavailable } from '../http/http-error.ts';

/**
 * The offsets from a commit record to the ledger's end while no row has changed since: its own and, on Kafka, its
 * transaction's marker. A later change would add two more, its record and its commit's.
 */
const UNCHANGED_OFFSETS = 2;
const SEARCH_GROWTH = 16;
const SEARCH_TIMEOUT_MS = 2000;

/** The last commit of the ledger with this id, among all offsets below `end`. */
interface LastCommit {
  readonly ledger: string;
  readonly offset: number;
  readonly end: number;
}

/**
 * Tells how new a read must be. A result is committed together with its ledger records, so whatever the cell has
 * answered, by any route, lies below the ledger's end.
 */
export class LedgerEnd {
  readonly #log: Log;
  readonly #context: Context;
  #running: Promise<number> | undefined;
  #next: Promise<number> | undefined;
  #end = 0;
  #lastCommit: LastCommit | undefined;
  #search: Promise<void> | undefined;

  constructor(log: Log, context: Context) {
    this.#log = log;
    this.#context = context;
  }

  /** The end at some moment after this call. A running lookup may be older, so concurrent calls share the next one. */
  offset(): Promise<number> {
    this.#next ??= Promise.resolve(this.#running).then(
      () => {
        this.#next = undefined;
        this.#running = this.#lookUp().finally(() => {
          this.#running = undefined;
        });
        return this.#running;
      },
      (outage: unknown) => {
        this.#next = undefined;
        throw outage;
      },
    );
    return this.#next;
  }

  /** Whether a view at this head is known to show every change below `end`. */
  isShownBy({ ledger, offset }: ViewHead, end: number): boolean {
    const last = this.#lastCommit;
    if (ledger !== last?.ledger) return false;
    return end - offset <= UNCHANGED_OFFSETS || (last.end >= end && offset >= last.offset);
  }

  /** Whether the ledger reaches this head. If Kafka has lost records, the view may show commits that are gone. */
  async reaches({ offset }: ViewHead): Promise<boolean> {
    return offset < this.#end || offset < (await this.offset());
  }

  /** The ledger's id, once `readLastCommit` has found it. */
  get ledger(): string | undefined {
    return this.#lastCommit?.ledger;
  }

  /**
   * Reads what offsets don't tell: which ledger this is, and whether its last records were aborted. It learns nothing
   * if a transaction stays open for too long.
   */
  async readLastCommit(end: number): Promise<void> {
    if (this.#lastCommit && this.#lastCommit.end >= end) return;
    // The ledger may have been empty at `end`.
    this.#search ??= this.offset()
      .then((latest) => this.#searchBackwards(latest).catch((error: Error) => this.#fail(error)))
      .finally(() => {
        this.#search = undefined;
      });
    await this.#search;
  }

  async #lookUp(): Promise<number> {
    const [end = 0] = await this.#log.endOffsets('ledger').catch((error: Error) => this.#fail(error));
    // The topic was deleted and made again, or Kafka lost records.
    if (end < this.#end) this.#lastCommit = undefined;
    this.#end = end;
    return end;
  }

  async #searchBackwards(end: number): Promise<void> {
    const reader = this.#log.reader();
    const deadline = this.#context.clock.now() + SEARCH_TIMEOUT_MS;
    try {
      for (let length = UNCHANGED_OFFSETS, start = end; start > 0; length *= SEARCH_GROWTH) {
        start = Math.max(0, end - length);
        const record = await this.#lastCommitRecord(reader, start, end, deadline);
        if (record === 'timeout') return;
        if (!record) continue;
        const { ledger } = decodeLedgerValue(String(record.value)) as Commit;
        this.#lastCommit = { ledger, offset: record.offset, end };
        return;
      }
    } finally {
      await reader.close();
    }
  }

  /** It may lie beyond `end`, because compaction removes a commit record once there is a later one. */
  async #lastCommitRecord(
    reader: LogReader,
    start: number,
    end: number,
    deadline: number,
  ): Promise<LogRecord | 'timeout' | undefined> {
    const { clock, signal } = this.#context;
    let [offset, found] = [start, undefined as LogRecord | undefined];
    do {
      const cursor = { topic: 'ledger', partition: 0, offset } as const;
      const [slice] = await reader.poll([cursor], SEARCH_TIMEOUT_MS, signal);
      found = slice?.records.findLast(({ key }) => key?.toString() === COMMIT_KEY) ?? found;
      offset = slice?.next ?? offset;
      if (offset >= end && (found || slice?.caughtUp)) return found;
    } while (clock.now() < deadline);
    return 'timeout';
  }

  #fail({ message }: Error): never {
    throw unavailable(`can't read the ledger from ${this.#log.name}: ${message}`);
  }
}
