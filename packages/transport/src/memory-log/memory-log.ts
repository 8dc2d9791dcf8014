import { isArchiveTopic, type Position, type Topic } from '@berth/api';
import { type Clock, getOrInsert } from '@berth/base';
import type { ConsumerMembership, Log, LogReader, LogWriter, OutgoingRecord } from '../log/log.ts';
import { ConsumerGroup } from './consumer-group.ts';
import type { LedgerStore } from './lmdb-store.ts';
import { MemoryReader } from './reader.ts';
import { Topics } from './topics.ts';

export interface MemoryLogOptions {
  readonly clock: Clock;
  /** How many partitions `requests` and `results` have. One by default. */
  readonly partitions?: number;
  /** Keeps the ledger and the archive topics across restarts. The log closes it. */
  readonly store?: LedgerStore;
}

/**
 * The log of a cell that runs in one process. Without a store it does no I/O and waits only on promises and its clock,
 * so it also runs in virtual time.
 */
export class MemoryLog implements Log {
  readonly name = 'the in-process log';
  readonly #clock: Clock;
  readonly #store: LedgerStore | undefined;
  readonly #topics: Topics;
  readonly #readers = new Set<MemoryReader>();
  readonly #groups = new Map<string, ConsumerGroup>();
  #activeWriter: LogWriter | undefined;
  #lastWrite: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  constructor({ clock, partitions = 1, store }: MemoryLogOptions) {
    this.#clock = clock;
    this.#store = store;
    this.#topics = new Topics(partitions, store);
  }

  async connect(): Promise<void> {
    this.#throwIfClosed();
  }

  async endOffsets(topic: Topic): Promise<number[]> {
    this.#throwIfClosed();
    return this.#topics.endOffsets(topic);
  }

  append(records: readonly OutgoingRecord[]): Promise<Position[]> {
    const isStored = records.some(({ topic }) => topic === 'ledger' || isArchiveTopic(topic));
    return this.#serialized(() => this.#write(records, isStored ? this.#store : undefined));
  }

  reader(): LogReader {
    this.#throwIfClosed();
    const reader: MemoryReader = new MemoryReader(this.#topics, this.#clock, () => this.#readers.delete(reader));
    this.#readers.add(reader);
    return reader;
  }

  writer(): Promise<LogWriter> {
    const writer: LogWriter = {
      commit: (records) => this.#serialized(() => this.#commit(writer, records)),
      close: async () => {
        if (writer === this.#activeWriter) this.#activeWriter = undefined;
      },
    };
    return this.#serialized(async () => {
      this.#activeWriter = writer;
      return writer;
    });
  }

  joinGroup(name: string, topic: Topic): ConsumerMembership {
    this.#throwIfClosed();
    const create = (): ConsumerGroup => new ConsumerGroup(this.#topics.endOffsets(topic).length, this.#clock);
    return getOrInsert(this.#groups, name, create).join();
  }

  async groupSize(name: string): Promise<number> {
    return this.#groups.get(name)?.size ?? 0;
  }

  close(): Promise<void> {
    this.#closing ??= this.#serialized(async () => {
      for (const group of this.#groups.values()) group.close();
      for (const reader of this.#readers) await reader.close();
      await this.#store?.close(this.#topics.endOffsetsAfter([]));
    });
    return this.#closing;
  }

  async #commit(writer: LogWriter, records: readonly OutgoingRecord[]): Promise<Position> {
    if (writer !== this.#activeWriter) throw new Error('the writer was fenced or closed, or has failed');
    try {
      if (records.length === 0) throw new Error('a commit needs at least one record');
      return (await this.#write(records, this.#store)).at(-1) as Position;
    } catch (error) {
      this.#activeWriter = undefined;
      throw error;
    }
  }

  async #write(records: readonly OutgoingRecord[], store: LedgerStore | undefined): Promise<Position[]> {
    const staged = this.#topics.stage(records, this.#clock.now());
    if (store) {
      const ledger = staged.filter(({ position }) => position.topic === 'ledger').map(({ record }) => record);
      await store.save({ ledger, ends: this.#topics.endOffsetsAfter(staged) }, staged);
    }
    this.#topics.publish(staged);
    for (const reader of this.#readers) reader.notify();
    return staged.map(({ position }) => position);
  }

  /** Runs writes one at a time, so that no write comes between another's `stage` and `publish`. */
  async #serialized<T>(work: () => Promise<T>): Promise<T> {
    this.#throwIfClosed();
    const write = this.#lastWrite.then(work, work);
    this.#lastWrite = write;
    return await write;
  }

  #throwIfClosed(): void {
    if (this.#closing) throw new Error('the log is closed');
  }
}
