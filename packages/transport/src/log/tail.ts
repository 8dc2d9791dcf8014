import type { Position, Topic } from '@berth/api';
import { type Context, retryForever } from '@berth/base';
import type { Log, LogReader, LogSlice } from './log.ts';
import { LogTruncated } from './truncation.ts';

export interface TopicTailOptions {
  readonly log: Log;
  readonly topic: Topic;
  /** How long one poll lasts, and so how soon an added partition is noticed. 5 s by default. */
  readonly idleMs?: number;
  /** Called whenever the tail has fetched its offsets. It will miss nothing that is appended after that. */
  onConnected?(offsets: readonly number[]): void;
  /** Called when the log is unreachable. The tail keeps retrying. */
  onDisconnected?(cause: Error): void;
  onSlices(slices: readonly LogSlice[]): void | Promise<void>;
}

/** Follows a topic from its current end, like `tail -f`, through outages and into partitions that are added later. */
export class TopicTail {
  readonly #options: TopicTailOptions;
  readonly #context: Context;
  #offsets: number[] = [];
  #refreshedAt = Number.NEGATIVE_INFINITY;

  constructor(options: TopicTailOptions, context: Context) {
    this.#options = options;
    this.#context = context;
  }

  async run(): Promise<void> {
    const { log, onSlices } = this.#options;
    const reader = log.reader();
    try {
      while (!this.#context.signal.aborted) {
        await onSlices(await retryForever(log.name, () => this.#poll(reader), this.#context));
      }
    } finally {
      await reader.close();
    }
  }

  async #poll(reader: LogReader): Promise<LogSlice[]> {
    const { topic, idleMs = 5000, onDisconnected } = this.#options;
    const { clock, signal } = this.#context;
    try {
      if (Math.abs(clock.now() - this.#refreshedAt) >= idleMs) await this.#refreshPartitions();
      const cursors = this.#offsets.map((offset, partition): Position => ({ topic, partition, offset }));
      const slices = await reader.poll(cursors, idleMs, signal);
      for (const { partition, next } of slices) this.#offsets[partition] = next;
      return slices;
    } catch (error) {
      if (error instanceof LogTruncated) {
        this.#context.logger.warn(error.message);
        this.#offsets[error.from.partition] = error.from.offset;
        return [];
      }
      this.#refreshedAt = Number.NEGATIVE_INFINITY;
      onDisconnected?.(error as Error);
      throw error;
    }
  }

  async #refreshPartitions(): Promise<void> {
    const { log, topic, onConnected } = this.#options;
    const ends = await log.endOffsets(topic);
    // A partition that was added since the last refresh may already hold records, so it is read from its start.
    this.#offsets = this.#offsets.length === 0 ? [...ends] : ends.map((_, index) => this.#offsets[index] ?? 0);
    this.#refreshedAt = this.#context.clock.now();
    onConnected?.(this.#offsets);
  }
}
