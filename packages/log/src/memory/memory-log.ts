import type { Position, Topic } from '@berth/contracts';
import type { Clock } from '@berth/runtime';
import type { Log, Membership, OutgoingRecord, Reader, Writer } from '../log.ts';
import { Group } from './group.ts';
import type { LedgerStore } from './ledger-store.ts';
import { MemoryReader } from './reader.ts';
import { Topics } from './topics.ts';

export interface MemoryLogOptions {
  readonly clock: Clock;
  /** How many partitions `requests` and `results` have. One by default. */
  readonly partitions?: number;
  /** Keeps the ledger across restarts. The log closes it. */
  readonly store?: LedgerStore;
}

/** The log of a cell that lives in one process. Without a store it waits only on promises and its clock. */
export class MemoryLog implements Log {
  readonly name = 'the in-process log';
  readonly #clock: Clock;
  readonly #store: LedgerStore | undefined;
  readonly #topics: Topics;
  readonly #readers = new Set<MemoryReader>();
  readonly #groups = new Map<string, Group>();
  #activeWriter: Writer | undefined;
  #lastTurn: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  constructor({ clock, partitions = 1, store }: MemoryLogOptions) {
    this.#clock = clock;
    this.#store = store;
    this.#topics = new Topics(partitions, store?.load());
  }

  async connect(): Promise<void> {
    this.#throwIfClosed();
  }

  async ends(topic: Topic): Promise<number[]> {
    this.#throwIfClosed();
    return this.#topics.ends(topic);
  }

  append(records: readonly OutgoingRecord[]): Promise<Position[]> {
    const touchesLedger = records.some(({ topic }) => topic === 'ledger');
    return this.#inTurn(() => this.#write(records, touchesLedger ? this.#store : undefined));
  }

  reader(): Reader {
    this.#throwIfClosed();
    const reader: MemoryReader = new MemoryReader(this.#topics, this.#clock, () =>
      this.#readers.delete(reader),
    );
    this.#readers.add(reader);
    return reader;
  }

  writer(): Promise<Writer> {
    const writer: Writer = {
      commit: (records) => this.#inTurn(() => this.#commit(writer, records)),
      close: async () => this.#retire(writer),
    };
    return this.#inTurn(async () => {
      this.#activeWriter = writer;
      return writer;
    });
  }

  join(name: string, topic: Topic): Membership {
    this.#throwIfClosed();
    const group = this.#groups.get(name) ?? new Group(this.#topics.ends(topic).length, this.#clock);
    this.#groups.set(name, group);
    return group.join();
  }

  close(): Promise<void> {
    this.#closing ??= this.#inTurn(async () => {
      for (const group of this.#groups.values()) group.disband();
      for (const reader of this.#readers) await reader.close();
      await this.#store?.close(this.#topics.endsAfter([]));
    });
    return this.#closing;
  }

  async #commit(writer: Writer, records: readonly OutgoingRecord[]): Promise<Position> {
    if (writer !== this.#activeWriter) throw new Error('the writer was fenced or closed, or has failed');
    try {
      if (records.length === 0) throw new Error('a commit needs at least one record');
      return (await this.#write(records, this.#store)).at(-1) as Position;
    } catch (error) {
      this.#retire(writer);
      throw error;
    }
  }

  #retire(writer: Writer): void {
    if (writer === this.#activeWriter) this.#activeWriter = undefined;
  }

  async #write(records: readonly OutgoingRecord[], store: LedgerStore | undefined): Promise<Position[]> {
    const placed = this.#topics.place(records);
    if (store) {
      const ledger = placed.filter(({ position }) => position.topic === 'ledger').map(({ record }) => record);
      await store.save({ ledger, ends: this.#topics.endsAfter(placed) });
    }
    this.#topics.publish(placed);
    for (const reader of this.#readers) reader.notify();
    return placed.map(({ position }) => position);
  }

  /** Writes take turns, so that none comes between another's placing and its publishing. */
  async #inTurn<T>(work: () => Promise<T>): Promise<T> {
    this.#throwIfClosed();
    const turn = this.#lastTurn.then(work, work);
    this.#lastTurn = turn;
    return await turn;
  }

  #throwIfClosed(): void {
    if (this.#closing) throw new Error('the log is closed');
  }
}
