import { z } from 'zod';
import { metadataSchema } from '../messages/commands.ts';
import { amount, type DeepReadonly, dictionary, name, time } from '../messages/fields.ts';
import { policySchema } from '../messages/policy.ts';
import { reasonSchema } from '../messages/results.ts';
import {
  childDocument,
  instanceDocument,
  machineConflictDocument,
  providerDocument,
  waitDocument,
  workloadStatus,
} from './documents.ts';
import { MAX_REBALANCES_LISTED, rebalanceSummary } from './rebalance-documents.ts';
import { HOST_STATES } from './summaries.ts';

const sequence = amount.describe('The ledger commit that this shows.');

const cellProblem = z.object({
  code: z.enum(['no-scheduler', 'no-placement-state', 'view-too-large', 'view-unavailable']),
  message: z.string(),
});
export type CellProblem = DeepReadonly<z.output<typeof cellProblem>>;

const problems = z.array(cellProblem).optional().describe('What keeps the cell from working. Absent if nothing does.');

export const healthDocument = z.object({ status: z.enum(['ok', 'ready', 'degraded']), problems });
export type HealthDocument = DeepReadonly<z.output<typeof healthDocument>>;

export const statusDocument = z.object({
  cell: z.string(),
  problems,
  sequence,
  time: time.describe("That commit's."),
  hosts: z
    .record(z.enum(['total', ...HOST_STATES]), amount)
    .describe('Each host counts in one state, so the others add up to `total`.'),
  evacuationPaused: z
    .object({ hosts: amount.describe('Those that are neither fenced nor evacuated.'), down: amount })
    .optional()
    .describe('Evacuation is on, but paused because so many hosts are down.'),
  conflicts: z.array(machineConflictDocument).optional().describe('Up to 20 machines whose reports are refused.'),
  moreConflicts: amount.optional().describe('How many were left off that list.'),
  pools: amount,
  aggregates: amount,
  workloads: amount,
  instances: amount.describe('Instances that have a place.'),
  waiting: amount.describe('Instances that wait for one.'),
  booked: amount.optional().describe('Instances of bookings that have not started, if there are any.'),
  moving: amount.describe('Instances that are on their way to another.'),
  rebalances: z
    .array(rebalanceSummary)
    .optional()
    .describe(`Up to ${MAX_REBALANCES_LISTED} of those that are under way.`),
  brokenGroups: z
    .object({ hard: amount, soft: amount, examples: z.array(z.string()).describe('Up to 5 of them, hard ones first.') })
    .describe('The groups whose rule is broken, with every move counted as finished. A rebalance mends them.'),
  resources: dictionary(name, z.object({ capacity: z.number(), used: z.number() })),
  strategy: policySchema.shape.strategy,
  solver: name,
});
export type StatusDocument = DeepReadonly<z.output<typeof statusDocument>>;

const mapHost = z.object({
  provider: name,
  zone: name.optional(),
  rack: name.optional(),
  domains: z.array(name.nullable()).describe('Its domain at each of `levels`, or null where it has none.'),
  state: z.enum(HOST_STATES),
  instances: amount,
  use: z
    .array(z.number().nullable())
    .describe('The used share of each of `classes`: above 1 when over capacity, null when it has none.'),
});
export type MapHost = DeepReadonly<z.output<typeof mapHost>>;

export const mapDocument = z.object({
  sequence,
  levels: z.array(name).describe("The policy's `topologyLevels` that any host has, widest first."),
  classes: z.array(name),
  hosts: z.array(mapHost),
});
export type MapDocument = DeepReadonly<z.output<typeof mapDocument>>;

export const detailsDocument = z.object({
  provider: z.union([providerDocument, childDocument]).describe('As `GET /v1/providers/NAME` gives it.'),
  capabilities: z.array(
    z.object({
      provider: name,
      capability: name,
      sources: z.array(z.string()).describe('Such as `agent`, `operator` or `aggregate agr2`.'),
    }),
  ),
  limits: z.array(
    z.object({
      provider: name,
      name: z.string().describe('Such as `maxInstances`, `maxIoOps`, `zone` or `VCPU ratio`.'),
      value: z.union([z.number(), z.string()]),
      origin: z.string().describe('`aggregate NAME`, `provider`, `policy` or `default`.'),
    }),
  ),
  instances: z.array(
    instanceDocument
      .pick({ instance: true, state: true, host: true, allocations: true, startsAfter: true })
      .extend({ workload: name, priority: z.int(), tenant: name.optional() }),
  ),
  reporter: z
    .string()
    .optional()
    .describe('Who says what its host has, if not an operator: `its reporter`, or another scheduler.'),
  moreInstances: amount.optional().describe('How many were left off a list of 1,000.'),
});
export type DetailsDocument = DeepReadonly<z.output<typeof detailsDocument>>;

export const waitingDocument = waitDocument.extend({
  workload: name,
  tenant: name.optional(),
  priority: z.int(),
});
export type WaitingDocument = DeepReadonly<z.output<typeof waitingDocument>>;

export const aggregateDocument = z.object({
  aggregate: name,
  providers: z.array(name),
  metadata: metadataSchema,
  capabilities: z.array(name),
});
export type AggregateDocument = DeepReadonly<z.output<typeof aggregateDocument>>;

export const capabilityDocument = z.object({
  capability: name,
  namespace: name.describe('All before the last colon.'),
  providers: amount.describe('How many have it.'),
});
export type CapabilityDocument = DeepReadonly<z.output<typeof capabilityDocument>>;

export const policyDocument = z.object({
  policy: policySchema.describe('What is in force.'),
  set: policySchema.partial().describe('What the operator has set.'),
});
export type PolicyDocument = DeepReadonly<z.output<typeof policyDocument>>;

export const hostEvaluationSchema = z
  .object({
    host: name,
    fits: z.boolean(),
    cost: z.number().optional().describe('The sum of weight × value. The lowest wins.'),
    costs: z.array(
      z.object({
        name,
        weight: z.number(),
        value: z.number().describe('From 0. Most costs are at most 1.'),
        share: z.number().describe('Its part of `cost`, from 0 to 1.'),
      }),
    ),
    objections: z.array(z.object({ rule: z.string(), message: z.string() })),
  })
  .describe('How one host would do for one instance.');
export type HostEvaluation = DeepReadonly<z.output<typeof hostEvaluationSchema>>;

export const explanationDocument = z
  .object({
    workload: name,
    status: workloadStatus,
    instance: amount.optional(),
    placed: hostEvaluationSchema.optional().describe('The host that it is on.'),
    asked: hostEvaluationSchema.optional().describe('The host in the query.'),
    alternatives: z.array(hostEvaluationSchema).describe('The best of the other hosts, cheapest first.'),
    reason: reasonSchema.optional().describe("Why it waits, or why it can't move although it must."),
    notes: z.array(z.string()).describe('What binds it, or is about to happen to it.'),
  })
  .describe('One instance, judged as if it were placed anew on the cell as it is now.');
export type ExplanationDocument = DeepReadonly<z.output<typeof explanationDocument>>;

export const capacityDocument = z.object({
  fits: amount.describe('How many more such boots would be placed, one after another, evicting nothing.'),
  atLeast: z.literal(true).optional().describe('The count stopped at a bound.'),
  hosts: amount.describe('How many hosts would take some.'),
  runsOutFirst: z
    .array(z.object({ what: z.string(), hosts: amount }))
    .describe('The resource class or rule that stops each host that could take the shape, commonest first.'),
  reason: reasonSchema.describe('Why the next one would be refused.'),
});
export type CapacityDocument = DeepReadonly<z.output<typeof capacityDocument>>;
