import type { Policy } from './policy.ts';

/** The ledger stores a name for each counted failure, so the count is bounded. */
export const MAX_FAILURES = 100;

export const BUILT_IN_SOLVERS = ['greedy', 'milp'];

export const DEFAULT_POLICY: Policy = {
  limitCapacity: true,
  autoRebalance: false,
  allocationRatios: {},
  strategy: 'spread',
  resourceWeights: {},
  // With these weights a step in `near`, `group` or `prefer` outweighs all of `strategy`, even at the longest lists
  // that a request may have. `scarce`, `spare`, `maintenance` and `numaNodes` lie between them and `strategy`.
  // `ioOps` and `load` only break ties.
  costs: {
    strategy: 1,
    near: 1000,
    group: 100,
    prefer: 100,
    scarce: 10,
    spare: 5,
    maintenance: 4,
    numaNodes: 2,
    hostSize: 0,
    flapping: 10_000,
    ioOps: 1e-9,
    load: 1e-9,
  },
  constraints: {},
  rules: {},
  solver: 'greedy',
  solverBudgetMs: 1000,
  topologyLevels: ['rack', 'zone'],
  newProviders: 'enabled',
  maxRequestAgeSeconds: 3600,
  startGraceSeconds: 120,
  preemption: true,
  stopGraceSeconds: 60,
  overCapacity: 'keep',
  reserveAfterSeconds: 300,
  shareHalfLifeSeconds: 604_800,
  moveTimeoutSeconds: 3600,
  maxMovesPerHost: 8,
  maxStartAttempts: 3,
  maxHostFailures: 5,
  setAsideSeconds: 600,
};

/** What `spare` keeps room for, with its defaults. */
export function spareLossOf({ spare }: Policy): { level: string; count: number } {
  return { level: spare?.level ?? 'host', count: spare?.count ?? 1 };
}
