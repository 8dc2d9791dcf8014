// Placement: filters and scores hosts, picks providers, selects preemption victims and explains refusals.
// Start reading at engine.ts. plugins/ loads an operator's own constraints, costs and solvers.
export { shardCost } from './costs/contention.ts';
export { Engine } from './engine.ts';
export { suppliersOf } from './explain/suppliers.ts';
export { PluginError, reasonForPluginError, unlessPluginFails } from './plugins/guards.ts';
export { InvalidPluginError, loadPlugins, pluginsOf } from './plugins/load.ts';
export type { Batch, Job, Plan, Plugins, Solution, Solver } from './plugins/plugin.ts';
export { InvalidPlanError, NO_PLUGINS, SolverTimeoutError } from './plugins/plugin.ts';
export type { PlacementsAndVictims } from './preemption/preemptor.ts';
export { ProviderAssignment, picksIn, requirementOf } from './providers/assignment.ts';
