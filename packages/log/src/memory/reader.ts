import { formatPosition, type Position } from '@berth/contracts';
import { Bell, type Clock, FatalError } from '@berth/runtime';
import type { Reader, Slice } from '../log.ts';
import type { Partition } from './partition.ts';
import type { Topics } from './topics.ts';

export class MemoryReader implements Reader {
  readonly #topics: Topics;
  readonly #bell: Bell;
  readonly #onClose: () => void;
  readonly #visited = new Set<Partition>();
  #cursors: readonly Position[] = [];
  #closed = false;

  constructor(topics: Topics, clock: Clock, onClose: () => void) {
    this.#topics = topics;
    this.#bell = new Bell(clock);
    this.#onClose = onClose;
  }

  async poll(cursors: readonly Position[], waitMs: number, signal: AbortSignal): Promise<Slice[]> {
    this.#throwIfStopped(signal);
    for (const cursor of cursors) this.#visit(cursor);
    this.#cursors = cursors;
    if (waitMs > 0 && !this.#canMove()) await this.#bell.wait(signal, waitMs);
    this.#throwIfStopped(signal);
    return cursors.map((cursor) => ({
      topic: cursor.topic,
      partition: cursor.partition,
      ...this.#topics.partition(cursor).read(cursor.offset),
    }));
  }

  /** Tells the reader that records were published. */
  notify(): void {
    if (this.#canMove()) this.#bell.ring();
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const partition of this.#visited) partition.cursors.delete(this);
    this.#bell.ring();
    this.#onClose();
  }

  #visit(cursor: Position): void {
    const partition = this.#topics.partition(cursor);
    if (cursor.offset > partition.end) {
      throw new FatalError(`${formatPosition(cursor)} is past its partition's end, ${partition.end}`);
    }
    partition.cursors.set(this, cursor.offset);
    this.#visited.add(partition);
  }

  #canMove(): boolean {
    return this.#cursors.some((cursor) => cursor.offset < this.#topics.partition(cursor).end);
  }

  #throwIfStopped(signal: AbortSignal): void {
    signal.throwIfAborted();
    if (this.#closed) throw new Error('the reader is closed');
  }
}
