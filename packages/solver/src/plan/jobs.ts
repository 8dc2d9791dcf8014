import { getOrInsert, groupBy } from '@berth/base';
import type { Job } from '@berth/engine';
import { equivalenceKeyOf } from '@berth/state';

/** A job and its index in the batch. */
export type IndexedJob = readonly [index: number, job: Job];

export function jobPriorityOf({ needs }: Job): number {
  return needs.rank.priority;
}

/** Groups the jobs into tiers of equal priority, highest first. */
export function tiersOf(jobs: readonly Job[]): IndexedJob[][] {
  return [...groupBy([...jobs.entries()], ([, job]) => jobPriorityOf(job))]
    .sort(([a], [b]) => b - a)
    .map(([, entries]) => entries);
}

const jobKeys = new WeakMap<Job, string>();

/** Equal for jobs that no rule can tell apart. */
export function jobKeyOf(job: Job): string {
  return getOrInsert(jobKeys, job, () => equivalenceKeyOf(job.needs, job.count));
}
