import { createHistogram } from 'node:perf_hooks';
import { type ActivityDocument, type ActivityPoint, formatPosition, type Result } from '@berth/contracts';
import { type Log, type Slice, Tail } from '@berth/log';
import type { Clock, Context } from '@berth/runtime';

const STEP_MS = 5000;
const WINDOW_MS = 15 * 60_000;
/** With this many unanswered, further requests go untimed. */
const MOST_TIMED = 50_000;
const NO_RESULTS = { placed: 0, refused: 0, waiting: 0, released: 0, other: 0 };

type Counts = typeof NO_RESULTS;

/** Counts all the cell's results as they pass, and times each request from when it shows up in the log. */
export class Activity {
  readonly #clock: Clock;
  /** The steps that are over. */
  readonly #points: ActivityPoint[] = [];
  /** When each unanswered request was seen, by position, oldest first. */
  readonly #seenAt = new Map<string, number>();
  readonly #microseconds = createHistogram({ figures: 2 });
  #counts: Counts = { ...NO_RESULTS };
  #start: number;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#start = stepOf(clock.now());
  }

  get document(): ActivityDocument {
    this.#advance();
    return { stepSeconds: STEP_MS / 1000, points: [...this.#points] };
  }

  watchRequests(log: Log, context: Context): Promise<void> {
    const ignore = (): void => {};
    const onSlices = (slices: readonly Slice[]): void => this.noteRequests(slices);
    return new Tail({ log, topic: 'requests', onReached: ignore, onLost: ignore, onSlices }, context).run();
  }

  noteRequests(slices: readonly Slice[]): void {
    const now = this.#advance();
    for (const { topic, partition, records } of slices) {
      for (const { offset } of records.slice(0, MOST_TIMED - this.#seenAt.size))
        this.#seenAt.set(formatPosition({ topic, partition, offset }), now);
    }
  }

  noteResult({ status, dryRun, position = '' }: Result): void {
    const now = this.#advance();
    this.#counts[Object.hasOwn(NO_RESULTS, status) && !dryRun ? (status as keyof Counts) : 'other'] += 1;
    const seenAt = this.#seenAt.get(position);
    if (seenAt === undefined) return;
    this.#seenAt.delete(position);
    this.#microseconds.record(Math.max(1, Math.round((now - seenAt) * 1000)));
  }

  /** Closes the steps that are over, and gives the time. A clock that jumps back only makes a step longer. */
  #advance(): number {
    const now = this.#clock.now();
    if (now < this.#start + STEP_MS) return now;
    const oldest = stepOf(now) - WINDOW_MS;
    while (this.#start < stepOf(now)) {
      this.#points.push(this.#closeStep());
      this.#start = Math.max(this.#start + STEP_MS, oldest);
    }
    this.#points.splice(0, this.#points.length - WINDOW_MS / STEP_MS);
    for (const [position, seenAt] of this.#seenAt) {
      if (seenAt >= oldest) break;
      this.#seenAt.delete(position);
    }
    return now;
  }

  #closeStep(): ActivityPoint {
    const histogram = this.#microseconds;
    const at = (percentile: number): number => Math.round(histogram.percentile(percentile) / 1000);
    const point = {
      time: new Date(this.#start).toISOString(),
      ...this.#counts,
      ...(histogram.count > 0 && { medianMs: at(50), slowMs: at(99) }),
    };
    this.#counts = { ...NO_RESULTS };
    histogram.reset();
    return point;
  }
}

function stepOf(time: number): number {
  return Math.floor(time / STEP_MS) * STEP_MS;
}
