import type { Cost } from '@berth/engine';
import type { Constraint } from '@berth/fleet';
import type { Solver } from '@berth/solver';

/** It is a `match` rule unless it says otherwise, and without `words` a refusal only names it. */
export type PluginConstraint = Pick<Constraint, 'name' | 'admits' | 'shape' | 'steady'> &
  Partial<Pick<Constraint, 'kind' | 'words'>>;

/** A plugin file's default export. */
export interface Plugin {
  readonly constraints?: readonly PluginConstraint[];
  readonly costs?: readonly Cost[];
  readonly solvers?: readonly Solver[];
}

/** What all of a process's plugins add, checked and guarded. */
export interface Plugins {
  readonly constraints: readonly Constraint[];
  readonly costs: readonly Cost[];
  readonly solvers: readonly Solver[];
}

export const NO_PLUGINS: Plugins = { constraints: [], costs: [], solvers: [] };
