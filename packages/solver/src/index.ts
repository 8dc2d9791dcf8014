// Decides a batch of requests as a whole: the most by priority, then the least cost.
// Any solver's plan is checked by the fleet's own rules, and is kept only if it beats the greedy one.
/** @public */
export type { Solution } from './batch.ts';
export { type Batch, type Job, type Plan, type Solver, WrongPlan } from './batch.ts';
export { MilpSolver } from './milp-solver.ts';
export {
  closeSolver,
  type SolverReport,
  solveBatch,
} from './solve-batch.ts';
