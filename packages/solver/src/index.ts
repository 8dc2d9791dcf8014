// Places a batch of boot requests (jobs) jointly: it places as many as it can by priority, then minimizes cost.
// Every solver's plan is checked against the fleet's constraints, and is used only if it beats the greedy plan.
export { MilpSolver } from './milp-solver.ts';
export { packAll } from './pack-all.ts';
export { closeSolver, type SolverReport, solveBatch } from './solve-batch.ts';
