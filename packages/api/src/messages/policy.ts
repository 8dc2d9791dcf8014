import { z } from 'zod';
import {
  amount,
  clearable,
  type DeepReadonly,
  dictionary,
  findDuplicate,
  list,
  name,
  numberIn,
  object,
  positiveSeconds,
  ratio,
  resourceClass,
  seconds,
  wholeNumber,
} from './fields.ts';
import { DEFAULT_POLICY, MAX_FAILURES } from './policy-defaults.ts';

const MAX_TOPOLOGY_LEVELS = 8;
const MAX_WEIGHT = 1e9;
const MAX_BUDGET_MS = 600_000;
export const MAX_SPARE_DOMAINS = 32;

const SHARE = 'number, such as 0.8 for 80%,';

const weight = numberIn(0, MAX_WEIGHT);
const failures = wholeNumber(1, MAX_FAILURES);

const spare = object({
  level: name.optional().describe('`host`, which is the default, or a topology key such as `rack`.'),
  count: wholeNumber(1, MAX_SPARE_DOMAINS).optional().describe('By default 1.'),
});

/** The policy in force, with every default filled in. */
export const policySchema = z.object({
  limitCapacity: z.boolean(),
  maxInstancesPerHost: amount.optional(),
  maxIoOpsPerHost: amount.optional(),
  maxLoad: numberIn(0, undefined, SHARE).optional(),
  highLoad: numberIn('above 0', undefined, SHARE)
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
  solverBudgetMs: numberIn('above 0', MAX_BUDGET_MS, 'number of milliseconds'),
  topologyLevels: list(name, MAX_TOPOLOGY_LEVELS).refine(
    (levels) => findDuplicate(levels) === undefined,
    'names a level twice',
  ),
  newProviders: z.enum(['enabled', 'disabled']),
  maxRequestAgeSeconds: positiveSeconds.describe(
    'A request that would place or move instances is refused if it has lain unread for longer.',
  ),
  startGraceSeconds: seconds,
  preemption: z.boolean(),
  stopGraceSeconds: seconds.describe(
    "How long an instance waits for a victim on another host to be stopped, if that host's agent doesn't confirm it.",
  ),
  overCapacity: z.enum(['keep', 'shed']),
  reserveAfterSeconds: seconds,
  shareHalfLifeSeconds: seconds.describe("After this long, past use counts half towards a tenant's share."),
  moveTimeoutSeconds: positiveSeconds,
  maxMovesPerHost: wholeNumber(1).describe(
    'How many instances a drain, a rebalance or shedding moves off one provider at a time.',
  ),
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

/** The settings that the operator has changed. The ledger stores only these. */
export type PolicySettings = Partial<Omit<Policy, 'costs'>> & {
  readonly costs?: Readonly<Record<string, number>>;
};

export function policyWith(settings: PolicySettings): Policy {
  return { ...DEFAULT_POLICY, ...settings, costs: { ...DEFAULT_POLICY.costs, ...settings.costs } };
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
