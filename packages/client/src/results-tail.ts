import { decodeJson, isObject, type Position, type Result } from '@berth/contracts';
import type { Log, LogRecord, Reader } from '@berth/log';
import { type Context, persist } from '@berth/runtime';

export interface TailOptions {
  readonly log: Log;
  /** How long one poll of `results` lasts, and so how soon an added partition is noticed. 5 s by default. */
  readonly idleMs?: number;
  /** The log has come within reach, or gone out of it. */
  readonly onReach?: (reachable: boolean) => void;
}

/** Follows `results` from its present end, through outages, and into the partitions that are added later. */
export class ResultsTail {
  readonly #log: Log;
  readonly #idleMs: number;
  readonly #onReach: TailOptions['onReach'];
  readonly #context: Context;
  #offsets: number[] = [];
  #countedAt = Number.NEGATIVE_INFINITY;

  constructor({ log, idleMs = 5000, onReach }: TailOptions, context: Context) {
    this.#log = log;
    this.#idleMs = idleMs;
    this.#onReach = onReach;
    this.#context = context;
  }

  /** Gives what each poll found, and reads no further until that is taken. */
  async *records(): AsyncIterable<LogRecord[]> {
    await persist(this.#log.name, () => this.#log.connect(), this.#context);
    const reader = this.#log.reader();
    try {
      while (!this.#context.signal.aborted)
        yield await persist(this.#log.name, () => this.#poll(reader), this.#context);
    } finally {
      await reader.close();
    }
  }

  /** Notes where each partition ends, if it isn't being followed yet. Polls do this too. */
  async takePlace(): Promise<void> {
    const ends = await this.#log.ends('results');
    // A partition that was added since may already hold an awaited result, so it is read from its start.
    this.#offsets =
      this.#offsets.length === 0 ? [...ends] : ends.map((_, index) => this.#offsets[index] ?? 0);
    this.#countedAt = this.#context.clock.now();
    this.#onReach?.(true);
  }

  async #poll(reader: Reader): Promise<LogRecord[]> {
    const { clock, signal } = this.#context;
    try {
      if (Math.abs(clock.now() - this.#countedAt) >= this.#idleMs) await this.takePlace();
      const cursors = this.#offsets.map(
        (offset, partition): Position => ({ topic: 'results', partition, offset }),
      );
      const slices = await reader.poll(cursors, this.#idleMs, signal);
      for (const { partition, next } of slices) this.#offsets[partition] = next;
      return slices.flatMap(({ records }) => records);
    } catch (error) {
      this.#countedAt = Number.NEGATIVE_INFINITY;
      this.#onReach?.(false);
      throw error;
    }
  }
}

export function resultIn({ value }: LogRecord): Result | undefined {
  const decoded = decodeJson(value);
  return decoded.ok && isObject(decoded.message) ? (decoded.message as unknown as Result) : undefined;
}
