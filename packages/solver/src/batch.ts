import { groupBy } from '@berth/collections';
import { canonicalJson, type Proposal } from '@berth/contracts';
import type { Engine } from '@berth/engine';
import type { Fleet, Needs } from '@berth/fleet';

export interface Job {
  readonly needs: Needs;
  readonly count: number;
}

/** By job: all of its instances, numbered from 0, or none. */
export type Plan = ReadonlyArray<readonly Proposal[] | undefined>;

export interface Batch {
  /** In order of priority, then of arrival. */
  readonly jobs: readonly Job[];
  /** It may change at any `await`. Whoever holds something on it lets go before the next. */
  readonly fleet: Fleet;
  readonly engine: Engine;
  readonly budgetMs: number;
}

export interface Solution {
  readonly plan: Plan;
  /** The share of the plan's cost that a better plan might still save, if the solver has a bound. */
  readonly gap?: number;
}

export interface Solver {
  readonly name: string;
  /** `greedy` is a valid plan to start from. When time was short, it has not tried the last jobs. */
  solve(batch: Batch, greedy: Plan): Promise<Solution>;
  /** Called before each batch, outside its budget. */
  warmUp?(): Promise<void>;
  close?(): Promise<void>;
}

/** Thrown by a solver whose time ran out before it had any plan. */
export class Overrun extends Error {}

/** Thrown for an answer that is no plan, or one that breaks a rule. */
export class WrongPlan extends Error {}

/** A job, and its place in the batch. */
export type Entry = readonly [index: number, job: Job];

export function priorityOf({ needs }: Job): number {
  return needs.rank.priority;
}

/** The jobs of each priority, highest first. */
export function tiersOf(jobs: readonly Job[]): Entry[][] {
  return [...groupBy([...jobs.entries()], ([, job]) => priorityOf(job))]
    .sort(([a], [b]) => b - a)
    .map(([, entries]) => entries);
}

const likenesses = new WeakMap<Job, string>();

/** Equal for jobs that no rule can tell apart: `spec` is for the agent alone. */
export function likenessOf(job: Job): string {
  const likeness =
    likenesses.get(job) ?? canonicalJson({ ...job.needs.definition, spec: undefined, count: job.count });
  likenesses.set(job, likeness);
  return likeness;
}
