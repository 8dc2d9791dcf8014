import { inspect } from 'node:util';
import { type Batch, InvalidPlanError, type Plan, type Solver, SolverTimeoutError } from '@berth/engine';
import { bestGreedy } from './greedy.ts';
import { checkPlan, type EvaluatedPlan, estimatedCheckMs } from './plan/tentative-plan.ts';
import { beats } from './search/problem.ts';
import { now, raceDeadline } from './time/deadline.ts';

const MAX_WARM_UP_MS = 10_000;
const MAX_CLOSING_MS = 2000;
/** A solver that works until its deadline returns slightly after it. */
const GRACE_MS = 100;

interface PlanSummary {
  /** The number of jobs that are placed. */
  readonly admitted: number;
  readonly cost: number;
}

interface Fallback {
  readonly cause: 'crash' | 'overrun' | 'wrong-plan';
  readonly message: string;
}

export interface SolverReport {
  readonly jobs: number;
  readonly greedy: PlanSummary;
  /** False if greedy stopped early. Its summary then covers only the first jobs, and is no baseline for a gain. */
  readonly greedyFinished: boolean;
  readonly chosen: PlanSummary;
  /** Whether the solver's plan beat the greedy one. */
  readonly improved: boolean;
  /** The relative optimality gap. Absent if the solver has no lower bound. */
  readonly gap?: number;
  readonly elapsedMs: number;
  readonly fallback?: Fallback;
}

type SolverOutcome = { readonly solved: EvaluatedPlan; readonly gap?: number } | { readonly fallback: Fallback };

/** Runs greedy and then the solver, checks both plans, and returns the better one. Never rejects. */
export async function solveBatch(batch: Batch, solver: Solver): Promise<{ plan: Plan; report: SolverReport }> {
  // A solver that can't start also fails in `solve`, which reports the error.
  await runBestEffort(MAX_WARM_UP_MS, async () => solver.warmUp?.());
  const started = now();
  const greedy = bestGreedy(batch);
  const outcome = await runSolver(solver, batch, greedy.plan, started + batch.budgetMs);
  const wins = 'solved' in outcome && beats(outcome.solved.quality, greedy.quality);
  // The fleet may have changed during the search, and a greedy plan that lost a job may no longer be the better one.
  const kept = wins ? outcome.solved : checkPlan(batch, greedy.plan);
  const chosen = 'solved' in outcome && beats(outcome.solved.quality, kept.quality) ? outcome.solved : kept;
  const report: SolverReport = {
    jobs: batch.jobs.length,
    greedy: summaryOf(greedy),
    greedyFinished: greedy.finished,
    chosen: summaryOf(chosen),
    improved: 'solved' in outcome && chosen === outcome.solved,
    ...('solved' in outcome ? { gap: outcome.gap } : outcome),
    elapsedMs: now() - started,
  };
  return { plan: chosen.plan, report };
}

/** Never rejects, and stops waiting for a solver that is slow to close. */
export function closeSolver(solver: Solver): Promise<void> {
  return runBestEffort(MAX_CLOSING_MS, async () => solver.close?.());
}

async function runBestEffort(timeoutMs: number, work: () => Promise<void>): Promise<void> {
  await raceDeadline(now() + timeoutMs, work()).catch(() => undefined);
}

async function runSolver(solver: Solver, batch: Batch, greedy: Plan, deadline: number): Promise<SolverOutcome> {
  const failure = (cause: Fallback['cause'], message: string): SolverOutcome => ({
    fallback: { cause, message: `solver ${solver.name} ${message}` },
  });
  try {
    const budgetMs = deadline - now() - estimatedCheckMs(batch);
    const solution =
      budgetMs > 0 && (await raceDeadline(deadline + GRACE_MS, solver.solve({ ...batch, budgetMs }, greedy)));
    if (solution === false) return failure('overrun', `gave no answer within ${batch.budgetMs} ms`);
    if (solution.plan.length !== batch.jobs.length)
      return failure('wrong-plan', 'gave no plan with an entry for each job');
    const solved = checkPlan(batch, solution.plan);
    if (solved.error !== undefined) return failure('wrong-plan', `gave a plan in which ${solved.error}`);
    return { solved, gap: solution.gap };
  } catch (error) {
    if (error instanceof SolverTimeoutError) return failure('overrun', error.message);
    if (error instanceof InvalidPlanError) return failure('wrong-plan', error.message);
    return failure('crash', `failed: ${error instanceof Error ? error.message : inspect(error, { depth: -1 })}`);
  }
}

function summaryOf({ quality }: EvaluatedPlan): PlanSummary {
  return { admitted: quality.placedJobs.reduce((sum, jobs) => sum + jobs, 0), cost: quality.cost };
}
