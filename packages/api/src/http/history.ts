import { z } from 'zod';
import { amount, type DeepReadonly, name, object, time } from '../messages/fields.ts';
import { rebalanceProgress } from '../messages/rebalance.ts';
import { causeSchema, outcome, REASON_CODES } from '../messages/results.ts';

const TIME_RULE = 'must be a date or a time with its zone, such as 2026-01-31 or 2026-01-31T03:00:00Z';

/** A date is its midnight in UTC. A URL turns an unencoded plus sign into a space. */
const queryTime = z
  .string(TIME_RULE)
  .transform((text) => text.replace(/(?<=T.*) (?=\d\d:\d\d$)/, '+'))
  .pipe(
    z.union(
      [z.iso.date(), z.iso.datetime({ offset: true }), z.iso.datetime({ offset: true, precision: -1 })],
      TIME_RULE,
    ),
  );

const periodFields = {
  from: queryTime.describe('The start, as a date in UTC or as a time with its zone. By default the earliest.'),
  to: queryTime.describe('The end, which is not included. By default now.'),
};

export const historyFilters = z
  .object({
    workload: name,
    provider: name.describe('What happened to it, and to the instances on it.'),
    tenant: name.describe('What happened to it, and to its workloads.'),
    ...periodFields,
    order: z.enum(['oldest', 'newest']).describe('Which events come first. By default the oldest.'),
  })
  .partial();
export type HistoryFilters = z.output<typeof historyFilters>;

const historyEventType = z.enum([
  'placed',
  'started',
  'waiting',
  'booked',
  'refused',
  'evicted',
  'moving',
  'moved',
  'finished',
  'expired',
  'released',
  'adopted',
  'rebalanced',
  'rebalance.cancel',
  'rebalance.ended',
  'provider.added',
  'provider.inventory',
  'provider.capabilities',
  'provider.set',
  'provider.down',
  'provider.up',
  'provider.set-aside',
  'provider.drained',
  'provider.rename',
  'provider.delete',
  'tenant.set',
  'tenant.delete',
  'aggregate.set',
  'aggregate.delete',
  'policy.set',
]);

export const historyEvent = z
  .object({
    time,
    type: historyEventType,
    workload: name.optional(),
    tenant: name.optional(),
    provider: name.optional(),
    aggregate: name.optional(),
    by: name.optional().describe('Who asked.'),
    request: z.string().optional().describe('The type of the message that asked. Without it, Berth acted by itself.'),
    id: name.optional().describe("That message's id, or that of the boot or the drain that this follows from."),
    asked: z.record(z.string(), z.unknown()).optional().describe("That message's main fields."),
    instances: z.array(amount).optional().describe('Those that it concerns, if `places` does not list them all.'),
    places: z
      .array(z.object({ instance: amount, host: name, from: name.optional() }))
      .optional()
      .describe('Where the instances are, go to, or were.'),
    providers: z.array(name).optional().describe('The pools, devices and other hosts that it concerns.'),
    evicts: z.array(z.object({ workload: name, tenant: name.optional(), instance: amount, host: name })).optional(),
    evictsOthers: amount.optional().describe("For a tenant's token: how many instances of other tenants were evicted."),
    reason: z.object({ code: z.enum(REASON_CODES), message: z.string() }).optional(),
    cause: causeSchema.optional(),
    outcome: outcome.optional(),
    progress: rebalanceProgress.optional(),
    exitCode: z.int().optional(),
    message: z.string().optional().describe("The agent's words."),
    truncated: z.literal(true).optional().describe('It was too large, so `asked` is missing and its lists are cut.'),
  })
  .describe('Something that happened to a workload, a provider or a tenant.');
export type HistoryEvent = DeepReadonly<z.output<typeof historyEvent>>;

export const usageQuery = object({
  ...periodFields,
  tenant: name,
  format: z.enum(['json', 'csv']).describe('By default JSON, unless the header Accept asks for text/csv.'),
}).partial();
export type UsageFilters = Omit<z.output<typeof usageQuery>, 'format'>;

export const usageDocument = z
  .object({
    from: time.describe('The start of what is covered. It is later than asked if nothing was recorded until then.'),
    to: time.describe('The end of what is covered, which is never in the future.'),
    items: z.array(
      z.object({
        tenant: name.optional().describe('Absent for the workloads without a tenant.'),
        class: name,
        hours: z.number().describe('The amount that was allocated, times the hours for which it was.'),
      }),
    ),
  })
  .describe('Resource-hours by tenant and class.');
export type UsageDocument = DeepReadonly<z.output<typeof usageDocument>>;
