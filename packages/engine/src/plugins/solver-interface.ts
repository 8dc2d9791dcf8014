// What a batch solver implements, whether it comes from a plugin or from @berth/solver.
import type { Fleet, Needs, Proposal } from '@berth/state';
import type { SchedulingProfile } from '../scoring/profile.ts';

/** One boot request of a batch: `count` identical instances that are placed together or not at all. */
export interface Job {
  readonly needs: Needs;
  readonly count: number;
}

/** By job: the placements of all its instances, numbered from 0, or undefined if the job is not placed. */
export type Plan = ReadonlyArray<readonly Proposal[] | undefined>;

export interface Batch {
  /** Sorted by priority, then by arrival. */
  readonly jobs: readonly Job[];
  /** The fleet may change at any `await`, so tentative changes must be undone before the next one. */
  readonly fleet: Fleet;
  readonly engine: {
    readonly profile: SchedulingProfile;
    /** Places one job greedily on the current fleet. */
    find(needs: Needs, count: number, skip?: number): Proposal[] | undefined;
  };
  readonly budgetMs: number;
}

export interface Solution {
  readonly plan: Plan;
  /** The relative optimality gap, if the solver has a lower bound. */
  readonly gap?: number;
}

export interface Solver {
  readonly name: string;
  /** `greedy` is a valid starting plan. If time was short, its last jobs were not attempted. */
  solve(batch: Batch, greedy: Plan): Promise<Solution>;
  /** Called before each batch. It doesn't count against the time budget. */
  warmUp?(): Promise<void>;
  close?(): Promise<void>;
}

/** Thrown by a solver that ran out of time before it found any plan. */
export class SolverTimeoutError extends Error {}

/** Thrown when a solver's result is malformed or violates a constraint. */
export class InvalidPlanError extends Error {}
