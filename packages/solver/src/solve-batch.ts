import { inspect } from 'node:util';
import { type Batch, Overrun, type Plan, type Solver, WrongPlan } from './batch.ts';
import { bestGreedy } from './greedy.ts';
import { beats } from './score.ts';
import { now, until } from './time.ts';
import { checkingMs, onTrial, type ScoredPlan } from './trial.ts';

const MOST_WARM_UP_MS = 10_000;
const MOST_CLOSING_MS = 2000;
/** A solver that works up to its deadline answers a moment after it. */
const GRACE_MS = 100;

interface PlanSummary {
  /** Jobs that have a place. */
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
  /** False when greedy stopped early: its summary then covers only the first jobs, and shows no gain. */
  readonly greedyFinished: boolean;
  readonly chosen: PlanSummary;
  /** Whether the solver's plan beat the greedy one. */
  readonly improved: boolean;
  /** The share of the cost that a better plan might still save. Absent when the solver has no bound. */
  readonly gap?: number;
  readonly elapsedMs: number;
  readonly fallback?: Fallback;
}

interface Checked extends ScoredPlan {
  /** What is wrong with the first job that had to be left out. */
  readonly fault: string | undefined;
}

type Answer = { readonly solved: ScoredPlan; readonly gap?: number } | { readonly fallback: Fallback };

/** The best greedy answer, then the solver's, checked; gives the better of the two. Never rejects. */
export async function solveBatch(
  batch: Batch,
  solver: Solver,
): Promise<{ plan: Plan; report: SolverReport }> {
  // A solver that can't start fails its `solve` too, where that is reported.
  await attempt(MOST_WARM_UP_MS, async () => solver.warmUp?.());
  const started = now();
  const greedy = bestGreedy(batch);
  const answer = await consult(solver, batch, greedy.plan, started + batch.budgetMs);
  const wins = 'solved' in answer && beats(answer.solved.score, greedy.score);
  // The fleet may have changed meanwhile, and a greedy plan that has lost a job may no longer be the better one.
  const kept = wins ? answer.solved : check(batch, greedy.plan);
  const chosen = 'solved' in answer && beats(answer.solved.score, kept.score) ? answer.solved : kept;
  const report: SolverReport = {
    jobs: batch.jobs.length,
    greedy: summaryOf(greedy),
    greedyFinished: greedy.finished,
    chosen: summaryOf(chosen),
    improved: 'solved' in answer && chosen === answer.solved,
    ...('solved' in answer ? { gap: answer.gap } : answer),
    elapsedMs: now() - started,
  };
  return { plan: chosen.plan, report };
}

/** Never rejects, and gives up on a solver that takes long. */
export function closeSolver(solver: Solver): Promise<void> {
  return attempt(MOST_CLOSING_MS, async () => solver.close?.());
}

async function attempt(mostMs: number, work: () => Promise<void>): Promise<void> {
  await until(now() + mostMs, work()).catch(() => undefined);
}

async function consult(solver: Solver, batch: Batch, greedy: Plan, deadline: number): Promise<Answer> {
  const failure = (cause: Fallback['cause'], what: string): Answer => ({
    fallback: { cause, message: `solver ${solver.name} ${what}` },
  });
  try {
    const budgetMs = deadline - now() - checkingMs(batch);
    const solution =
      budgetMs > 0 && (await until(deadline + GRACE_MS, solver.solve({ ...batch, budgetMs }, greedy)));
    if (solution === false) return failure('overrun', `gave no answer within ${batch.budgetMs} ms`);
    if (solution.plan.length !== batch.jobs.length)
      return failure('wrong-plan', 'gave no plan with an entry for each job');
    const solved = check(batch, solution.plan);
    if (solved.fault !== undefined) return failure('wrong-plan', `gave a plan in which ${solved.fault}`);
    return { solved, gap: solution.gap };
  } catch (error) {
    if (error instanceof Overrun) return failure('overrun', error.message);
    if (error instanceof WrongPlan) return failure('wrong-plan', error.message);
    return failure(
      'crash',
      `failed: ${error instanceof Error ? error.message : inspect(error, { depth: -1 })}`,
    );
  }
}

function check(batch: Batch, plan: Plan): Checked {
  return onTrial(batch, (trial) => {
    let fault: string | undefined;
    for (const entry of batch.jobs.entries()) {
      const proposals = plan[entry[0]];
      const broken = proposals ? trial.take(entry, proposals) : undefined;
      if (broken !== undefined) fault ??= `job ${entry[0]} fails the check: ${broken}`;
    }
    return { ...trial.result, fault };
  });
}

function summaryOf({ score }: ScoredPlan): PlanSummary {
  return { admitted: score.admitted.reduce((sum, jobs) => sum + jobs, 0), cost: score.cost };
}
