import { z } from 'zod';
import {
  amount,
  type DeepReadonly,
  dictionary,
  findDuplicate,
  list,
  name,
  object,
  ratio,
  resourceClass,
  seconds,
} from './fields.ts';

const MAX_TOPOLOGY_LEVELS = 8;
const MAX_WEIGHT = 1e9;
const MAX_BUDGET_MS = 600_000;
/** The ledger stores a name for each counted failure, so the count is bounded. */
const MAX_FAILURES = 100;
export const MAX_SPARE_DOMAINS = 32;

const weight = z.number().min(0).max(MAX_WEIGHT);
const failures = amount.min(1).max(MAX_FAILURES);

const spare = object({
  level: name.optional().describe('`host`, which is the default, or a topology key such as `rack`.'),
  count: amount.min(1).max(MAX_SPARE_DOMAINS).optional().describe('By default 1.'),
});

/** The policy in force, with every default filled in. */
export const policySchema = z.object({
  limitCapacity: z.boolean(),
  maxInstancesPerHost: amount.optional(),
  maxIoOpsPerHost: amount.optional(),
  maxLoad: z.number().min(0).optional(),
  highLoad: z
    .number()
    .positive()
    .optional()
    .describe('A rebalance relieves hosts from this load on. By default `maxLoad`, or else 0.8.'),
  autoRebalance: z.boolean().describe('Whether the cell relieves hot hosts, and mends broken groups, by itself.'),
  allocationRatios: dictionary(resourceClass, ratio),
  strategy: z.enum(['spread', 'pack', 'dense']),
  resourceWeights: dictionary(resourceClass, weight),
  costs: dictionary(name, weight).describe("Weights by name. A plugin's cost weighs 1 unless it is listed."),
  constraints: dictionary(name, z.boolean()).describe("A plugin's constraint holds unless it is listed as false."),
  rules: dictionary(name, z.boolean()).describe(
    "A plugin's queue order, admission rule or victim rule applies unless it is listed as false.",
  ),
  // The names of solvers, costs and constraints depend on the plugins, so placement-state checks them.
  solver: name,
  solverBudgetMs: z.number().positive().max(MAX_BUDGET_MS),
  topologyLevels: list(name, MAX_TOPOLOGY_LEVELS).refine(
    (levels) => findDuplicate(levels) === undefined,
    'names a level twice',
  ),
  newProviders: z.enum(['enabled', 'disabled']),
  maxRequestAgeSeconds: seconds
    .positive()
    .describe('A request that would place or move instances is refused if it has lain unread for longer.'),
  startGraceSeconds: seconds,
  preemption: z.boolean(),
  stopGraceSeconds: seconds.describe(
    "How long an instance waits for a victim on another host to be stopped, if that host's agent doesn't confirm it.",
  ),
  overCapacity: z.enum(['keep', 'shed']),
  reserveAfterSeconds: seconds,
  shareHalfLifeSeconds: seconds.describe("After this long, past use counts half towards a tenant's share."),
  moveTimeoutSeconds: seconds.positive(),
  maxMovesPerHost: amount
    .min(1)
    .describe('How many instances a drain, a rebalance or shedding moves off one provider at a time.'),
  maxStartAttempts: failures.describe(
    'How many hosts may fail to start an instance, or to take it over in a move that Berth chose.',
  ),
  maxHostFailures: failures.describe(
    'A host is set aside when its recent failed starts have this many different causes.',
  ),
  setAsideSeconds: seconds.describe('How long such a host takes no new instances.'),
  evacuateAfterSeconds: seconds.optional(),
  spare: spare
    .optional()
    .describe("Keeps room to restart what isn't preemptible after the loss of any `count` domains."),
});

export interface Policy extends DeepReadonly<z.output<typeof policySchema>> {
  readonly costs: Readonly<Record<CostName, number> & Record<string, number>>;
}

type CostName =
  | 'strategy'
  | 'near'
  | 'group'
  | 'prefer'
  | 'scarce'
  | 'spare'
  | 'numaNodes'
  | 'hostSize'
  | 'flapping'
  | 'maintenance'
  | 'ioOps'
  | 'load';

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

/** The settings that the operator has changed. The ledger stores only these. */
export type PolicySettings = Partial<Omit<Policy, 'costs'>> & {
  readonly costs?: Readonly<Record<string, number>>;
};

export function policyWith(settings: PolicySettings): Policy {
  return { ...DEFAULT_POLICY, ...settings, costs: { ...DEFAULT_POLICY.costs, ...settings.costs } };
}

/** What `spare` keeps room for, with its defaults. */
export function spareLossOf({ spare }: Policy): { level: string; count: number } {
  return { level: spare?.level ?? 'host', count: spare?.count ?? 1 };
}

type Clearable<Shape extends Record<string, z.ZodType>> = {
  [Key in keyof Shape]: z.ZodOptional<z.ZodNullable<Shape[Key]>>;
};

function clearable<Shape extends Record<string, z.ZodType>>(shape: Shape): Clearable<Shape> {
  const fields = Object.entries(shape).map(([key, field]) => [key, field.nullish()]);
  return Object.fromEntries(fields);
}

/** A change to the settings. Null restores a default. */
export const policyPatch = object(
  clearable({
    ...policySchema.shape,
    spare: object(clearable(spare.shape)),
    allocationRatios: dictionary(resourceClass, ratio.nullable()),
    resourceWeights: dictionary(resourceClass, weight.nullable()),
    costs: dictionary(name, weight.nullable()),
    constraints: dictionary(name, z.boolean().nullable()),
    rules: dictionary(name, z.boolean().nullable()),
  }),
);
