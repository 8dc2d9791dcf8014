import type { Constraint } from '@berth/state';
import { NO_SHARING_RULES, type SharingRules } from '@berth/state';
import type { Cost } from '../costs/costs.ts';
import type { Solver } from './solver-interface.ts';

/** `kind` defaults to `match`. Without `words`, a refusal only names the constraint. */
export type PluginConstraint = Pick<Constraint, 'name' | 'admits' | 'shape' | 'steady'> &
  Partial<Pick<Constraint, 'kind' | 'words'>>;

/** A plugin file's default export. */
export interface Plugin extends Partial<SharingRules> {
  readonly constraints?: readonly PluginConstraint[];
  readonly costs?: readonly Cost[];
  readonly solvers?: readonly Solver[];
}

/** The validated and guarded extensions from all plugins of a process. */
export interface Plugins extends SharingRules {
  readonly constraints: readonly Constraint[];
  readonly costs: readonly Cost[];
  readonly solvers: readonly Solver[];
}

export const NO_PLUGINS: Plugins = { constraints: [], costs: [], solvers: [], ...NO_SHARING_RULES };
