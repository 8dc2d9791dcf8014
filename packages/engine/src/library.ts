// The types that `berth/plugin` exports.
export type { AdmissionRequest, AdmissionRule, Fleet, Host, Needs, QueueOrder, Victim, VictimRule } from '@berth/state';
export type { Cost } from './costs/costs.ts';
export type { Plugin, PluginConstraint } from './plugins/plugin.ts';
export type { Batch, Plan, Solution, Solver } from './plugins/solver-interface.ts';
