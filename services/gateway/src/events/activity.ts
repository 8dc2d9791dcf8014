import { createHistogram } from 'node:perf_hooks';
import { type ActivityDocument, type ActivityPoint, formatPosition, type Result } from '@berth/api';
import type { Clock, Context } from '@berth/base';
import { type Log, type LogSlice, TopicTail } from '@berth/transport';

const STEP_MS = 5000;
const WINDOW_MS = 15 * 60_000;
/** While this many requests are unanswered, further requests are not timed. */
const MAX_TIMED_REQUESTS = 50_000;
const NO_RESULTS = { placed: 0, refused: 0, waiting: 0, released: 0, other: 0 };

type Counts = typeof NO_RESULTS;

/**
 * Records the data of `GET /v1/activity`: the cell's results by status, and request latency, in steps of 5 seconds.
 * Latency runs from when a request is seen in the log to its first result.
 */
export class ActivityRecorder {
  readonly #clock: Clock;
  /** One point for each completed step. */
  readonly #points: ActivityPoint[] = [];
  /** The time when each unanswered request was seen, by log position, oldest first. */
  readonly #seenAt = new Map<string, number>();
  readonly #latencyMicroseconds = createHistogram({ figures: 2 });
  #counts: Counts = { ...NO_RESULTS };
  #stepStart: number;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#stepStart = stepStartOf(clock.now());
  }

  get document(): ActivityDocument {
    this.#advance();
    return { stepSeconds: STEP_MS / 1000, points: [...this.#points] };
  }

  watchRequests(log: Log, context: Context): Promise<void> {
    const onSlices = (slices: readonly LogSlice[]): void => this.recordRequests(slices);
    const options = { log, topic: 'requests', onSlices, onConnected() {}, onDisconnected() {} } as const;
    return new TopicTail(options, context).run();
  }

  recordRequests(slices: readonly LogSlice[]): void {
    const now = this.#advance();
    for (const { topic, partition, records } of slices) {
      for (const { offset } of records.slice(0, MAX_TIMED_REQUESTS - this.#seenAt.size))
        this.#seenAt.set(formatPosition({ topic, partition, offset }), now);
    }
  }

  recordResult({ status, dryRun, position = '' }: Result): void {
    const now = this.#advance();
    this.#counts[Object.hasOwn(NO_RESULTS, status) && !dryRun ? (status as keyof Counts) : 'other'] += 1;
    const seenAt = this.#seenAt.get(position);
    if (seenAt === undefined) return;
    this.#seenAt.delete(position);
    this.#latencyMicroseconds.record(Math.max(1, Math.round((now - seenAt) * 1000)));
  }

  /** Closes any steps that have ended, and returns the time. If the clock jumps back, the step just lasts longer. */
  #advance(): number {
    const now = this.#clock.now();
    if (now < this.#stepStart + STEP_MS) return now;
    const oldest = stepStartOf(now) - WINDOW_MS;
    while (this.#stepStart < stepStartOf(now)) {
      this.#points.push(this.#closeStep());
      this.#stepStart = Math.max(this.#stepStart + STEP_MS, oldest);
    }
    this.#points.splice(0, this.#points.length - WINDOW_MS / STEP_MS);
    for (const [position, seenAt] of this.#seenAt) {
      if (seenAt >= oldest) break;
      this.#seenAt.delete(position);
    }
    return now;
  }

  #closeStep(): ActivityPoint {
    const histogram = this.#latencyMicroseconds;
    const at = (percentile: number): number => Math.round(histogram.percentile(percentile) / 1000);
    const point = {
      time: new Date(this.#stepStart).toISOString(),
      ...this.#counts,
      ...(histogram.count > 0 && { medianMs: at(50), slowMs: at(99) }),
    };
    this.#counts = { ...NO_RESULTS };
    histogram.reset();
    return point;
  }
}

function stepStartOf(time: number): number {
  return Math.floor(time / STEP_MS) * STEP_MS;
}
