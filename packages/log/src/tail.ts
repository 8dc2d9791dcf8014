import type { Position, Topic } from '@berth/contracts';
import { type Context, persist } from '@berth/runtime';
import type { Log, Reader, Slice } from './log.ts';

export interface TailOptions {
  readonly log: Log;
  readonly topic: Topic;
  /** How long one poll lasts, and so how soon an added partition is noticed. 5 s by default. */
  readonly idleMs?: number;
  /** The tail has its place, so it will miss nothing that is appended from now on. Called again now and then. */
  onReached(): void;
  /** The log has gone out of reach. The tail keeps trying. */
  onLost(cause: Error): void;
  onSlices(slices: readonly Slice[]): void | Promise<void>;
}

/** Follows a topic from its present end, through outages, and into the partitions that are added later. */
export class Tail {
  readonly #options: TailOptions;
  readonly #context: Context;
  #offsets: number[] = [];
  #countedAt = Number.NEGATIVE_INFINITY;

  constructor(options: TailOptions, context: Context) {
    this.#options = options;
    this.#context = context;
  }

  async run(): Promise<void> {
    const { log, onSlices } = this.#options;
    const reader = log.reader();
    try {
      while (!this.#context.signal.aborted) {
        await onSlices(await persist(log.name, () => this.#poll(reader), this.#context));
      }
    } finally {
      await reader.close();
    }
  }

  async #poll(reader: Reader): Promise<Slice[]> {
    const { topic, idleMs = 5000, onLost } = this.#options;
    const { clock, signal } = this.#context;
    try {
      if (Math.abs(clock.now() - this.#countedAt) >= idleMs) await this.#countPartitions();
      const cursors = this.#offsets.map((offset, partition): Position => ({ topic, partition, offset }));
      const slices = await reader.poll(cursors, idleMs, signal);
      for (const { partition, next } of slices) this.#offsets[partition] = next;
      return slices;
    } catch (error) {
      this.#countedAt = Number.NEGATIVE_INFINITY;
      onLost(error as Error);
      throw error;
    }
  }

  async #countPartitions(): Promise<void> {
    const { log, topic, onReached } = this.#options;
    const ends = await log.ends(topic);
    // A partition that was added since may already hold records, so it is read from its start.
    this.#offsets =
      this.#offsets.length === 0 ? [...ends] : ends.map((_, index) => this.#offsets[index] ?? 0);
    this.#countedAt = this.#context.clock.now();
    onReached();
  }
}
