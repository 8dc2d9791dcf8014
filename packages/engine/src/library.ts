// The types that `berth/plugin` exports.
export type { Fleet, Host, Needs } from '@berth/state';
export type { Cost } from './costs/costs.ts';
export type { Batch, Plan, Plugin, PluginConstraint, Solution, Solver } from './plugins/plugin.ts';
