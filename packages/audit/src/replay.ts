import type { Log, LogReader, LogRecord } from '@berth/transport';
import { Auditor } from './auditor.ts';

const POLL_MS = 500;

/** Feeds the ledger to an `Auditor`, and can pause at any commit. */
export class LedgerReplay {
  readonly auditor = new Auditor();
  readonly #log: Log;
  readonly #reader: LogReader;
  readonly #signal: AbortSignal;
  /** Records that are fetched but not yet applied, in reverse order. */
  #unread: LogRecord[] = [];
  #next = 0;
  #caughtUp = false;

  constructor(log: Log, signal: AbortSignal) {
    this.#log = log;
    this.#reader = log.reader();
    this.#signal = signal;
  }

  get sequence(): number {
    return this.auditor.commit?.sequence ?? 0;
  }

  /** Whether the auditor's state is exactly that of its last commit, as it always is at the end of the ledger. */
  get isExact(): boolean {
    return this.auditor.isExact || (this.#caughtUp && this.#unread.length === 0);
  }

  /** Reads until that commit or a later one has been applied. Returns false if the ledger has no such commit. */
  async advanceTo(sequence: number): Promise<boolean> {
    let end: number | undefined;
    while (this.sequence < sequence) {
      const record = this.#unread.pop();
      if (record) {
        this.auditor.apply(record);
        continue;
      }
      // Read up to the high watermark, because the view can show a commit before that commit is readable here.
      end ??= await this.#end();
      if (this.#next >= end) return false;
      await this.#fetch(POLL_MS);
    }
    return true;
  }

  /** Reads all that was committed before the call, without waiting for open transactions or later commits. */
  async readToEnd(): Promise<void> {
    const end = await this.#end();
    do {
      await this.#fetch(0);
      for (let record = this.#unread.pop(); record; record = this.#unread.pop()) {
        const { commit } = this.auditor;
        this.auditor.apply(record);
        if (record.offset >= end && this.auditor.commit !== commit && this.auditor.isExact) return;
      }
    } while (!this.#caughtUp);
  }

  close(): Promise<void> {
    return this.#reader.close();
  }

  async #end(): Promise<number> {
    return (await this.#log.endOffsets('ledger'))[0] ?? 0;
  }

  async #fetch(waitMs: number): Promise<void> {
    const cursor = { topic: 'ledger', partition: 0, offset: this.#next } as const;
    const [slice] = await this.#reader.poll([cursor], waitMs, this.#signal);
    this.#caughtUp = slice?.caughtUp ?? false;
    if (!slice) return;
    this.#unread = [...slice.records.toReversed(), ...this.#unread];
    this.#next = slice.next;
  }
}
