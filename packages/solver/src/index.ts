// Places a batch of requests jointly: it maximizes admitted jobs by priority, then minimizes cost.
// Every solver's plan is checked against the fleet's constraints, and is used only if it beats the greedy plan.
export { MilpSolver } from './milp-solver.ts';
export { closeSolver, type SolverReport, solveBatch } from './solve-batch.ts';
