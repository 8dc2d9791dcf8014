import type { Position } from '@berth/contracts';
import type { Log, LogRecord, Reader } from '@berth/log';
import { type Context, persist } from '@berth/runtime';

export interface TailListener {
  /** The log has come within reach, or gone out of it. */
  onReach(reachable: boolean): void;
  onRecords(records: readonly LogRecord[]): Promise<void>;
}

/** Follows `results` from its present end, through outages, and into the partitions that are added later. */
export class ResultsTail {
  readonly #log: Log;
  readonly #idleMs: number;
  readonly #listener: TailListener;
  readonly #context: Context;
  #offsets: number[] = [];
  #countedAt = Number.NEGATIVE_INFINITY;

  constructor(log: Log, idleMs: number, listener: TailListener, context: Context) {
    this.#log = log;
    this.#idleMs = idleMs;
    this.#listener = listener;
    this.#context = context;
  }

  async run(): Promise<void> {
    await persist(this.#log.name, () => this.#log.connect(), this.#context);
    const reader = this.#log.reader();
    try {
      while (!this.#context.signal.aborted) {
        await this.#listener.onRecords(
          await persist(this.#log.name, () => this.#poll(reader), this.#context),
        );
      }
    } finally {
      await reader.close();
    }
  }

  async #poll(reader: Reader): Promise<LogRecord[]> {
    const { clock, signal } = this.#context;
    try {
      if (Math.abs(clock.now() - this.#countedAt) >= this.#idleMs) await this.#countPartitions();
      const cursors = this.#offsets.map(
        (offset, partition): Position => ({ topic: 'results', partition, offset }),
      );
      const slices = await reader.poll(cursors, this.#idleMs, signal);
      for (const { partition, next } of slices) this.#offsets[partition] = next;
      return slices.flatMap(({ records }) => records);
    } catch (error) {
      this.#countedAt = Number.NEGATIVE_INFINITY;
      this.#listener.onReach(false);
      throw error;
    }
  }

  async #countPartitions(): Promise<void> {
    const ends = await this.#log.ends('results');
    // A partition that was added since may already hold an awaited result, so it is read from its start.
    this.#offsets =
      this.#offsets.length === 0 ? [...ends] : ends.map((_, index) => this.#offsets[index] ?? 0);
    this.#countedAt = this.#context.clock.now();
    this.#listener.onReach(true);
  }
}
