// The figures of one replay. docs/internals/fair-share.md defines them.
import { groupBy, sumOf } from '@berth/base';
import { percentile } from '../speed/report.ts';
import { cpusOf, type Job, type Run, type Trace } from './model.ts';

/** Bounded slowdown counts a shorter job as this long. */
const MIN_RUN_SECONDS = 10;
/** A tenant with less than this part of the mean tenant's work has no share: one short wait would decide it. */
const NEGLIGIBLE_WORK = 0.1;

export interface Figures {
  /** From the first arrival to the last. */
  readonly utilization: number;
  /** From the first arrival until the last job ends. */
  readonly utilizationToEnd: number;
  readonly meanWait: number;
  readonly p99Wait: number;
  readonly longestWait: number;
  readonly meanSlowdown: number;
  readonly neverStarted: number;
  readonly neverCompleted: number;
  readonly interruptedRuns: number;
  /** The share of its due for each tenant that has one, lowest first. */
  readonly shares: ReadonlyArray<{ readonly user: string; readonly share: number }>;
}

export function figuresOf(trace: Trace, runs: readonly Run[]): Figures {
  const { jobs, nodes } = trace;
  const completed = new Map(runs.filter((run) => run.completed).map((run) => [run.job, run]));
  const lastArrival = jobs[jobs.length - 1].submit;
  const lastEnd = runs.reduce((last, { end }) => Math.max(last, end), lastArrival);
  const capacity = sumOf(nodes, ({ cpus }) => cpus);
  const utilizationUntil = (time: number): number =>
    sumOf([...completed.values()], ({ job, start }) => cpusOf(job) * Math.min(job.runTime, Math.max(0, time - start))) /
    (capacity * time);
  const waitOf = (job: Job): number => (completed.get(job)?.start ?? lastEnd) - job.submit;
  const slowdownOf = (job: Job): number =>
    Math.max(1, (waitOf(job) + job.runTime) / Math.max(job.runTime, MIN_RUN_SECONDS));
  const waits = jobs.map(waitOf);
  const dues = duesOf(jobs, (job) => completed.get(job)?.end ?? lastEnd, capacity);
  const byUser = groupBy(jobs, ({ user }) => user);
  const minWork = (NEGLIGIBLE_WORK * sumOf(jobs, workOf)) / byUser.size;
  const shares = [...byUser]
    .filter(([, own]) => sumOf(own, workOf) >= minWork)
    .map(([user, own]) => {
      const received = sumOf(own, (job) => (completed.has(job) ? workOf(job) : 0));
      return { user, share: received && received / (dues.get(user) ?? 0) };
    });
  return {
    utilization: utilizationUntil(lastArrival || lastEnd),
    utilizationToEnd: utilizationUntil(lastEnd),
    meanWait: sumOf(jobs, waitOf) / jobs.length,
    p99Wait: percentile(waits, 0.99),
    longestWait: percentile(waits, 1),
    meanSlowdown: sumOf(jobs, slowdownOf) / jobs.length,
    neverStarted: jobs.length - new Set(runs.map(({ job }) => job)).size,
    neverCompleted: jobs.length - completed.size,
    interruptedRuns: runs.length - completed.size,
    shares: shares.sort((a, b) => a.share - b.share),
  };
}

/** In CPU-seconds. */
export function workOf(job: Job): number {
  return cpusOf(job) * job.runTime;
}

/** For each user, the integral of its part in a max-min fair division of the CPUs among those that want any. */
function duesOf(jobs: readonly Job[], endOf: (job: Job) => number, capacity: number): Map<string, number> {
  const changes = jobs
    .flatMap((job) => [
      { time: job.submit, user: job.user, cpus: cpusOf(job) },
      { time: endOf(job), user: job.user, cpus: -cpusOf(job) },
    ])
    .sort((a, b) => a.time - b.time);
  const [demands, dues] = [new Map<string, number>(), new Map<string, number>()];
  let before = 0;
  for (const { time, user, cpus } of changes) {
    let left = capacity;
    for (const [index, [each, demand]] of [...demands].sort((a, b) => a[1] - b[1]).entries()) {
      const part = Math.min(demand, left / (demands.size - index));
      dues.set(each, (dues.get(each) ?? 0) + part * (time - before));
      left -= part;
    }
    before = time;
    const demand = (demands.get(user) ?? 0) + cpus;
    if (demand === 0) demands.delete(user);
    else demands.set(user, demand);
  }
  return dues;
}
