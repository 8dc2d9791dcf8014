import { z } from 'zod';
import {
  amount,
  dictionary,
  findDuplicate,
  list,
  name,
  object,
  ratio,
  resourceClass,
  seconds,
} from './values.ts';

const MOST_TOPOLOGY_LEVELS = 8;
const MOST_WEIGHT = 1e9;
const MOST_BUDGET_MS = 600_000;
/** The ledger keeps a name for each failure that counts. */
const MOST_FAILURES = 100;

export interface Policy {
  readonly limitCapacity: boolean;
  readonly maxInstancesPerHost?: number;
  readonly maxIoOpsPerHost?: number;
  readonly maxLoad?: number;
  readonly allocationRatios: Readonly<Record<string, number>>;
  readonly strategy: 'spread' | 'pack' | 'dense';
  readonly resourceWeights: Readonly<Record<string, number>>;
  /** Weights by name. A plugin's cost weighs 1 unless it is listed. */
  readonly costs: Readonly<Record<CostName, number> & Partial<Record<string, number>>>;
  /** A plugin's constraint holds unless it is listed as false. */
  readonly constraints: Readonly<Record<string, boolean>>;
  readonly solver: string;
  readonly solverBudgetMs: number;
  readonly topologyLevels: readonly string[];
  readonly newProviders: 'enabled' | 'disabled';
  readonly startGraceSeconds: number;
  readonly preemption: boolean;
  readonly overCapacity: 'keep' | 'shed';
  readonly reserveAfterSeconds: number;
  readonly moveTimeoutSeconds: number;
  /** How many instances a drain, or shedding, moves off one provider at a time. */
  readonly maxMovesPerHost: number;
  /** How many hosts may fail to start an instance, or to take it over in a move that Berth chose. */
  readonly maxStartAttempts: number;
  /** A host is set aside when this many different workloads in a row have failed to start there. */
  readonly maxHostFailures: number;
  readonly setAsideSeconds: number;
  readonly evacuateAfterSeconds?: number;
}

export type CostName = 'strategy' | 'near' | 'group' | 'prefer' | 'ioOps' | 'load';

export const BUILT_IN_SOLVERS = ['greedy', 'milp'];

export const DEFAULT_POLICY: Policy = {
  limitCapacity: true,
  allocationRatios: {},
  strategy: 'spread',
  resourceWeights: {},
  // Every cost lies between 0 and 1. Even at the longest lists that a request may hold, the smallest step of
  // `near`, `group` or `prefer` outweighs all of `strategy`; `ioOps` and `load` only break its ties.
  costs: { strategy: 1, near: 1000, group: 100, prefer: 100, ioOps: 1e-9, load: 1e-9 },
  constraints: {},
  solver: 'greedy',
  solverBudgetMs: 1000,
  topologyLevels: ['rack', 'zone'],
  newProviders: 'enabled',
  startGraceSeconds: 120,
  preemption: true,
  overCapacity: 'keep',
  reserveAfterSeconds: 300,
  moveTimeoutSeconds: 3600,
  maxMovesPerHost: 8,
  maxStartAttempts: 3,
  maxHostFailures: 5,
  setAsideSeconds: 600,
};

/** What the operator has set. The ledger keeps only this. */
export type PolicySettings = Partial<Omit<Policy, 'costs'>> & { readonly costs?: Partial<Policy['costs']> };

export function policyWith(settings: PolicySettings): Policy {
  return { ...DEFAULT_POLICY, ...settings, costs: { ...DEFAULT_POLICY.costs, ...settings.costs } };
}

const weight = z.number().min(0).max(MOST_WEIGHT).nullable();
const failures = amount.min(1).max(MOST_FAILURES);

/** A change to the settings. Null restores a default. */
export const policyPatch = object({
  limitCapacity: z.boolean().nullish(),
  maxInstancesPerHost: amount.nullish(),
  maxIoOpsPerHost: amount.nullish(),
  maxLoad: z.number().min(0).nullish(),
  allocationRatios: dictionary(resourceClass, ratio.nullable()).nullish(),
  strategy: z.enum(['spread', 'pack', 'dense']).nullish(),
  resourceWeights: dictionary(resourceClass, weight).nullish(),
  costs: dictionary(name, weight).nullish(),
  topologyLevels: list(name, MOST_TOPOLOGY_LEVELS)
    .refine((levels) => findDuplicate(levels) === undefined, 'names a level twice')
    .nullish(),
  newProviders: z.enum(['enabled', 'disabled']).nullish(),
  startGraceSeconds: seconds.nullish(),
  preemption: z.boolean().nullish(),
  overCapacity: z.enum(['keep', 'shed']).nullish(),
  reserveAfterSeconds: seconds.nullish(),
  moveTimeoutSeconds: seconds.positive().nullish(),
  maxMovesPerHost: amount.min(1).nullish(),
  maxStartAttempts: failures.nullish(),
  maxHostFailures: failures.nullish(),
  setAsideSeconds: seconds.nullish(),
  evacuateAfterSeconds: seconds.nullish(),
  // The names of solvers, costs and constraints depend on the plugins, so placement-state checks them.
  solver: name.nullish(),
  solverBudgetMs: z.number().positive().max(MOST_BUDGET_MS).nullish(),
  constraints: dictionary(name, z.boolean().nullable()).nullish(),
});
