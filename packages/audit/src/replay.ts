import type { Log, LogRecord, Reader } from '@berth/log';
import { Auditor } from './auditor.ts';

const POLL_MS = 500;

/** Feeds the ledger to an auditor, and can pause at any commit. */
export class Replay {
  readonly auditor = new Auditor();
  readonly #log: Log;
  readonly #reader: Reader;
  readonly #signal: AbortSignal;
  /** Fetched and not yet taken, last first. */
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

  /** Whether the auditor's books are as they were at its last commit. At the ledger's end they always are. */
  get isExact(): boolean {
    return this.auditor.isExact || (this.#caughtUp && this.#unread.length === 0);
  }

  /** Reads until it has taken that commit or a later one. False if the ledger has none. */
  async reach(sequence: number): Promise<boolean> {
    let end: number | undefined;
    while (this.sequence < sequence) {
      const record = this.#unread.pop();
      if (record) {
        this.auditor.take(record);
        continue;
      }
      // The high watermark: a commit can be known elsewhere before it can be read here.
      end ??= await this.#end();
      if (this.#next >= end) return false;
      await this.#fetch(POLL_MS);
    }
    return true;
  }

  /** Reads all that was committed before the call. It waits neither for an open transaction nor for a lull. */
  async finish(): Promise<void> {
    const end = await this.#end();
    do {
      await this.#fetch(0);
      for (let record = this.#unread.pop(); record; record = this.#unread.pop()) {
        const { commit } = this.auditor;
        this.auditor.take(record);
        if (record.offset >= end && this.auditor.commit !== commit && this.auditor.isExact) return;
      }
    } while (!this.#caughtUp);
  }

  close(): Promise<void> {
    return this.#reader.close();
  }

  async #end(): Promise<number> {
    return (await this.#log.ends('ledger'))[0] ?? 0;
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
