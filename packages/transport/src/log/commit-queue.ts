import { type Clock, Notifier } from '@berth/base';
import type { LogWriter, OutgoingRecord } from './log.ts';

/** With this much waiting, more would only make the next transaction, and so every answer in it, later. */
const MAX_WAITING_RECORDS = 1500;
const MAX_WAITING_LENGTH = 1_000_000;

interface Entry {
  readonly records: readonly OutgoingRecord[];
  readonly onCommitted: (offset: number) => void;
}

/**
 * Lets the cell's writer prepare more records while a transaction is in flight. All that is added meanwhile goes into
 * the next transaction, in order. Nothing is committed after a transaction that has failed.
 */
export class CommitQueue {
  readonly #writer: LogWriter;
  readonly #changed: Notifier;
  readonly #waiting: Entry[] = [];
  #waitingRecords = 0;
  #waitingLength = 0;

  constructor(writer: LogWriter, clock: Clock) {
    this.#writer = writer;
    this.#changed = new Notifier(clock);
  }

  /** The last record must be for the ledger. `onCommitted` gets its offset there. */
  add(records: readonly OutgoingRecord[], onCommitted: (offset: number) => void): void {
    this.#waiting.push({ records, onCommitted });
    this.#waitingRecords += records.length;
    for (const { value } of records) this.#waitingLength += value?.length ?? 0;
    this.#changed.notify();
  }

  untilRoom(signal: AbortSignal): Promise<void> {
    const hasRoom = (): boolean =>
      this.#waitingRecords < MAX_WAITING_RECORDS && this.#waitingLength < MAX_WAITING_LENGTH;
    return this.#changed.until(hasRoom, signal);
  }

  /** Resolves once the signal has aborted and all that was added is committed. Rejects when a transaction fails. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted || this.#waiting.length > 0) {
      if (this.#waiting.length > 0) await this.#commitWaiting();
      else await this.#changed.wait(signal);
    }
  }

  async #commitWaiting(): Promise<void> {
    const entries = this.#waiting.splice(0);
    [this.#waitingRecords, this.#waitingLength] = [0, 0];
    this.#changed.notify();
    const all = ([] as OutgoingRecord[]).concat(...entries.map(({ records }) => records));
    // The ledger has no other writer, so a transaction's records there have consecutive offsets.
    let offset = (await this.#writer.commit(all)).offset - countLedgerRecords(all);
    for (const { records, onCommitted } of entries) {
      offset += countLedgerRecords(records);
      onCommitted(offset);
    }
  }
}

function countLedgerRecords(records: readonly OutgoingRecord[]): number {
  return records.reduce((count, { topic }) => count + Number(topic === 'ledger'), 0);
}
