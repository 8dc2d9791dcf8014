import { formatPosition, type Position } from '@berth/api';
import { type Clock, FatalError, Notifier } from '@berth/base';
import type { LogReader, LogSlice } from '../log/log.ts';
import type { Partition } from './partition.ts';
import type { Topics } from './topics.ts';

export class MemoryReader implements LogReader {
  readonly #topics: Topics;
  readonly #appended: Notifier;
  readonly #onClose: () => void;
  readonly #registered = new Set<Partition>();
  #cursors: readonly Position[] = [];
  #closed = false;

  constructor(topics: Topics, clock: Clock, onClose: () => void) {
    this.#topics = topics;
    this.#appended = new Notifier(clock);
    this.#onClose = onClose;
  }

  async poll(cursors: readonly Position[], waitMs: number, signal: AbortSignal): Promise<LogSlice[]> {
    this.#throwIfStopped(signal);
    for (const cursor of cursors) this.#registerCursor(cursor);
    this.#cursors = cursors;
    if (waitMs > 0 && !this.#hasUnread()) await this.#appended.wait(signal, waitMs);
    this.#throwIfStopped(signal);
    return cursors.map((cursor) => ({
      topic: cursor.topic,
      partition: cursor.partition,
      ...this.#topics.partition(cursor).read(cursor.offset),
    }));
  }

  /** Called after records are published, to wake a waiting poll. */
  notify(): void {
    if (this.#hasUnread()) this.#appended.notify();
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const partition of this.#registered) partition.cursors.delete(this);
    this.#appended.notify();
    this.#onClose();
  }

  #registerCursor(cursor: Position): void {
    const partition = this.#topics.partition(cursor);
    if (cursor.offset > partition.end) {
      throw new FatalError(`${formatPosition(cursor)} is past its partition's end, ${partition.end}`);
    }
    partition.cursors.set(this, cursor.offset);
    this.#registered.add(partition);
  }

  #hasUnread(): boolean {
    return this.#cursors.some((cursor) => cursor.offset < this.#topics.partition(cursor).end);
  }

  #throwIfStopped(signal: AbortSignal): void {
    signal.throwIfAborted();
    if (this.#closed) throw new Error('the reader is closed');
  }
}
