// Placement: filters and scores hosts, picks providers, selects preemption victims and explains refusals.
// Start reading at engine.ts. plugins/ loads an operator's own constraints, costs and solvers.
export type { JointPlan } from './arrangement/plan.ts';
export { groupSizesAmong } from './arrangement/totals.ts';
export { shardCost } from './costs/shard.ts';
export { allocationCost } from './costs/strategy.ts';
export { Engine } from './engine.ts';
export { withRemarks } from './explain/remarks.ts';
export { explainResize } from './explain/resize.ts';
export { suppliersOf } from './explain/suppliers.ts';
export { PluginError, reasonForPluginError, unlessPluginFails } from './plugins/guards.ts';
export { InvalidPluginError, loadPlugins, pluginsOf } from './plugins/load.ts';
export { NO_PLUGINS, type Plugins } from './plugins/plugin.ts';
export type { Batch, Job, Plan, Solution, Solver } from './plugins/solver-interface.ts';
export { InvalidPlanError, SolverTimeoutError } from './plugins/solver-interface.ts';
export type { LaterPlacements } from './preemption/preemptor.ts';
export { demandStateOf, ProviderAssignment, picksIn } from './providers/assignment.ts';
export { NumaDivision, numaScopesOf } from './providers/numa-division.ts';
export { SlicedSearch, SliceEnded } from './slices/sliced-search.ts';

export { SpareRoom } from './spare/spare-room.ts';
export { failureLevelsOf, survivalCoversAll, survivalOf } from './spare/survival.ts';
