// What `import type { Plugin } from 'berth/plugin'` gives.
export type { Cost } from '@berth/engine';
export type { Fleet, Host, Needs } from '@berth/fleet';
export type { Batch, Plan, Solution, Solver } from '@berth/solver';
export type { Plugin, PluginConstraint } from './plugin.ts';
