// First come, first served, and EASY backfilling (Lifka, 1995), on nodes with CPUs and memory.
import { type Amounts, type Job, minus, partsIn, partsInAll, type Run, type Shape, type Trace, take } from './model.ts';

/** A part goes to the first node that has room, or to the one with the fewest free CPUs. */
export const FITS = ['first fit', 'best fit'] as const;

export interface BaselineOptions {
  readonly backfill: boolean;
  readonly fit: (typeof FITS)[number];
}

/** When the head of the queue can start if every running job takes its limit, and what is free then. */
interface Shadow {
  readonly head: Shape;
  readonly time: number;
  readonly free: Amounts[];
}

export function replayBaseline(trace: Trace, options: BaselineOptions): Run[] {
  return new Baseline(trace, options).replay();
}

class Baseline {
  readonly #jobs: readonly Job[];
  readonly #options: BaselineOptions;
  readonly #free: Amounts[];
  readonly #runs: Run[] = [];
  /** In the order in which their limits end. */
  #running: Run[] = [];
  #queue: Job[] = [];
  #now = 0;

  constructor({ nodes, jobs }: Trace, options: BaselineOptions) {
    this.#jobs = jobs;
    this.#options = options;
    this.#free = [...nodes];
  }

  /** Schedules once at each instant at which jobs end or arrive, after all of them have. */
  replay(): Run[] {
    for (let next = 0; next < this.#jobs.length || this.#running.length > 0; ) {
      const arrival = this.#jobs[next]?.submit ?? Number.POSITIVE_INFINITY;
      this.#now = this.#running.reduce((first, { end }) => Math.min(first, end), arrival);
      for (const { end, nodes, job } of this.#running) if (end === this.#now) take(this.#free, nodes, job.shape, -1);
      this.#running = this.#running.filter(({ end }) => end > this.#now);
      while (this.#jobs[next]?.submit === this.#now) this.#queue.push(this.#jobs[next++]);
      while (this.#queue.length > 0 && this.#tryToStart(this.#queue[0])) this.#queue.shift();
      if (this.#options.backfill && this.#queue.length > 1) this.#backfill();
    }
    return this.#runs;
  }

  #backfill(): void {
    const shadow = this.#shadowOf(this.#queue[0].shape);
    // Free capacity only shrinks during a pass, so a shape that has failed would fail again.
    const [failedShort, failedLong] = [new Set<Shape>(), new Set<Shape>()];
    this.#queue = this.#queue.filter((job, position) => {
      const endsInTime = this.#now + job.limit <= shadow.time;
      const failed = endsInTime ? failedShort : failedLong;
      if (position === 0 || failed.has(job.shape)) return true;
      if (this.#tryToStart(job, endsInTime ? undefined : shadow)) return false;
      failed.add(job.shape);
      return true;
    });
  }

  #shadowOf(head: Shape): Shadow {
    const free = [...this.#free];
    let [time, room] = [this.#now, partsInAll(free, head)];
    for (const run of this.#running) {
      if (room >= head.parts && latestEndOf(run) > time) break;
      time = latestEndOf(run);
      for (const node of run.nodes) {
        room -= partsIn(free[node], head);
        take(free, [node], run.job.shape, -1);
        room += partsIn(free[node], head);
      }
    }
    return { head, time, free };
  }

  /** With a shadow, the job must leave room for the head at that time. The head is tied to no particular nodes. */
  #tryToStart(job: Job, shadow?: Shadow): boolean {
    const { shape } = job;
    if (partsInAll(this.#free, shape) < shape.parts) return false;
    const pools = shadow ? [this.#free, shadow.free] : [this.#free];
    const lossOn = (node: number): number =>
      shadow ? partsIn(shadow.free[node], shadow.head) - partsIn(minus(shadow.free[node], shape), shadow.head) : 0;
    let spare = shadow ? partsInAll(shadow.free, shadow.head) - shadow.head.parts : 0;
    const nodes: number[] = [];
    while (nodes.length < shape.parts) {
      const node = this.#chooseNode(shape, (candidate) => lossOn(candidate) <= spare);
      if (node === undefined) {
        for (const pool of pools) take(pool, nodes, shape, -1);
        return false;
      }
      spare -= lossOn(node);
      for (const pool of pools) take(pool, [node], shape);
      nodes.push(node);
    }
    const run = { job, start: this.#now, end: this.#now + job.runTime, nodes, completed: true };
    this.#runs.push(run);
    this.#running.splice(this.#running.findLastIndex((other) => latestEndOf(other) <= latestEndOf(run)) + 1, 0, run);
    return true;
  }

  #chooseNode(shape: Shape, isAllowed: (node: number) => boolean): number | undefined {
    let best: number | undefined;
    for (const [node, free] of this.#free.entries()) {
      if (partsIn(free, shape) === 0 || !isAllowed(node)) continue;
      if (this.#options.fit === 'first fit') return node;
      if (best === undefined || free.cpus < this.#free[best].cpus) best = node;
    }
    return best;
  }
}

function latestEndOf({ start, job }: Run): number {
  return start + job.limit;
}
