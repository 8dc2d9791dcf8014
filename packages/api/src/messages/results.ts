import { z } from 'zod';
import { allocations, amount, type DeepReadonly, dictionary, list, name, time } from './fields.ts';
import { rebalanceProgress } from './rebalance.ts';

export type { Allocations, Resources } from './fields.ts';

/**
 * Programs branch on these codes, so they are permanent. `conflict` means that the message contradicts the state, and
 * `contention` that other schedulers kept taking the chosen capacity first.
 */
export const REASON_CODES = [
  'no-match',
  'no-capacity',
  'over-quota',
  'search-limit',
  'conflict',
  'contention',
  'forbidden',
  'unknown-workload',
  'unknown-provider',
  'unknown-tenant',
  'in-use',
  'move-budget',
  'timeout',
  'expired',
  'finished',
  'preempted',
  'host-down',
  'over-capacity',
  'start-failed',
  'stopped-for-move',
  'plugin-error',
  'invalid',
  'too-large',
] as const;
export type ReasonCode = (typeof REASON_CODES)[number];

const nearMiss = z.object({
  host: z.string(),
  /** The missing amounts, by resource class. */
  short: dictionary(z.string(), z.number()),
  /** The part that could not be supplied, and the shared pool that came closest. */
  part: z.string().optional(),
  pool: z.string().optional(),
});
export type NearMiss = z.output<typeof nearMiss>;

const reason = z.object({
  code: z.enum(REASON_CODES),
  message: z.string(),
  /** How many hosts each constraint removed and left, in order, like kube-scheduler's "0/5 nodes are available". */
  funnel: list(z.object({ rule: z.string(), removed: z.number(), left: z.number() })).optional(),
  nearest: list(nearMiss).optional(),
});
export type Reason = DeepReadonly<z.output<typeof reason>>;
export const reasonSchema: z.ZodType<Reason, Reason> = reason;

export const startsAfter = z
  .array(name)
  .optional()
  .describe('The claim ids of victims on other hosts. It must not start until a notification without this field.');

const placement = z.object({
  instance: amount,
  claim: name.optional().describe('Absent from a dry run, which claims nothing.'),
  host: name,
  allocations,
  startsAfter,
});
export type Placement = DeepReadonly<z.output<typeof placement>>;

const eviction = z
  .object({ workload: name, instance: amount, claim: name, host: name, tenant: name.optional() })
  .describe('An instance that was evicted to make room. Its agent stops it before anything starts in its place.');
/** @public */
export type Eviction = DeepReadonly<z.output<typeof eviction>>;

const move = z.object({
  workload: name,
  tenant: name.optional(),
  instance: amount,
  claim: name.optional().describe("The destination's. Absent from a dry run, and from a rebalance's later moves."),
  from: name,
  to: name,
  allocations,
  startsAfter,
});
export type Move = DeepReadonly<z.output<typeof move>>;

/** The measures of a fleet that a rebalance improves. */
export const balanceSchema = z.object({
  hostsInUse: z.number(),
  unevenness: z
    .number()
    .describe("The standard deviation of the hosts' used shares, weighted by capacity and averaged over the classes."),
  hotHosts: amount.optional().describe('For the goal `load` without a tenant: the hosts at `highLoad` or above.'),
});
export type Balance = z.output<typeof balanceSchema>;

export const resultStatus = z.enum([
  'placed',
  'waiting',
  'booked',
  'refused',
  'invalid',
  'released',
  'drained',
  'rebalanced',
  'evicted',
  'moving',
  'applied',
]);
export type Status = z.output<typeof resultStatus>;

export const outcome = z.enum(['succeeded', 'failed']);

export const causeSchema = z
  .object({
    type: z.enum(['preemption', 'drain', 'shedding', 'fencing', 'rebalance', 'group']),
    workload: name.optional(),
    tenant: name.optional(),
    provider: name.optional(),
  })
  .describe('Why Berth evicted or moved an instance: for which workload, or because of which provider.');

export type Cause = DeepReadonly<z.output<typeof causeSchema>>;

const resultBody = z.object({
  status: resultStatus,
  placements: z.array(placement).optional(),
  evicts: z.array(eviction).optional(),
  evictsOthers: amount
    .optional()
    .describe("For a tenant's token: how many instances of other tenants were evicted. They are left out of `evicts`."),
  moves: z.array(move).optional(),
  before: balanceSchema.optional(),
  after: balanceSchema.optional(),
  progress: rebalanceProgress.optional(),
  spec: z.unknown().optional(),
  instances: z.array(amount).optional(),
  stopped: z
    .array(z.object({ instance: amount, claim: name, host: name }))
    .optional()
    .describe('Where those of `instances` ran that had a host.'),
  reason: reasonSchema.optional(),
  cause: causeSchema.optional(),
  outcome: outcome.optional().describe('How a finished instance ended, as its agent reported it.'),
  exitCode: z.int().optional(),
  message: z.string().optional().describe("The agent's words."),
  startAt: time.optional().describe('When a booking starts.'),
  endsAt: time.optional().describe('When a workload with a duration is released.'),
  warnings: z.array(z.string()).optional(),
  repeat: z.literal(true).optional(),
  dryRun: z.literal(true).optional(),
});
/** The fields of a result that say what happened to the message. */
export type ResultBody = DeepReadonly<z.output<typeof resultBody>>;

const subject = z.object({ workload: name, provider: name, aggregate: name }).partial();
/** What a message is about. Its result repeats these fields and is keyed by them. */
export type Subject = DeepReadonly<z.output<typeof subject>>;

const resultHeader = z.object({
  type: z.literal('result'),
  id: name,
  tenant: z
    .string()
    .optional()
    .describe("The tenant that the message named. In a notification, the workload's tenant."),
  position: z
    .string()
    .optional()
    .describe('The position of the message that this answers, such as `requests:3:17`. A notification has none.'),
  by: name.optional().describe('Who sent the message that this answers.'),
  sequence: amount.optional().describe('The ledger commit that holds its effect.'),
  time: time.describe('When it was decided.'),
});

export const resultSchema: z.ZodType<Result> = z.object({
  ...resultHeader.shape,
  ...subject.shape,
  ...resultBody.shape,
  get boots() {
    return z
      .array(resultSchema)
      .optional()
      .describe(
        "The results of a batch's boots. On the topic they are records of their own; a client gathers them here.",
      );
  },
});
export interface Result extends DeepReadonly<z.output<typeof resultHeader>>, Subject, ResultBody {
  readonly boots?: readonly Result[];
}

export const deadLetterSchema = z.object({
  type: z.literal('dead-letter'),
  id: name,
  position: z.string(),
  reason: reasonSchema,
  record: z.string().nullable().describe("The record's first 64 KB as text, or null if it had no value."),
});
export type DeadLetter = Readonly<z.output<typeof deadLetterSchema>>;

export function refused(code: ReasonCode, message: string): ResultBody {
  return { status: 'refused', reason: { code, message } };
}

export function applied(warnings: readonly string[] = []): ResultBody {
  return warnings.length > 0 ? { status: 'applied', warnings } : { status: 'applied' };
}
