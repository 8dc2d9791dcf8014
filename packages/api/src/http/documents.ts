import { z } from 'zod';
import { maintenanceStep, providerStatus } from '../messages/commands.ts';
import { type Definition, storedDefinitionFields } from '../messages/definition.ts';
import { allocations, amount, type DeepReadonly, dictionary, name, ratio, time, topology } from '../messages/fields.ts';
import { loadSchema } from '../messages/reports.ts';
import { reasonSchema, resultStatus, startsAfter } from '../messages/results.ts';

const names = z.array(name);

const inventoryDocument = z
  .object({
    total: amount,
    reserved: amount,
    allocationRatio: ratio,
    minUnit: amount,
    maxUnit: amount,
    stepSize: amount,
    capacity: z.number(),
    used: z.number(),
  })
  .describe('One resource class of one provider, with every default and override applied.');
export type InventoryDocument = DeepReadonly<z.output<typeof inventoryDocument>>;

export const MAX_STUCK_LISTED = 100;

const remainingInstances = z.array(
  z.object({ workload: name, tenant: name.optional(), instance: amount, reason: reasonSchema }),
);

const drainMove = z.object({
  workload: name,
  tenant: name.optional(),
  instance: amount,
  from: name,
  to: name,
  claim: name.describe("The destination's."),
  startsAfter,
  arrives: z
    .literal(true)
    .optional()
    .describe('It began to move here before the drain, and leaves once it has arrived.'),
});
export type DrainMove = DeepReadonly<z.output<typeof drainMove>>;

const drainDocument = z.object({
  total: amount.describe('How many instances it had when the drain began.'),
  left: amount.describe('How many it has now.'),
  moving: amount.describe('How many of those are leaving.'),
  moves: z.array(drainMove).optional().describe(`Up to ${MAX_STUCK_LISTED} of the moves that it waits for.`),
  queued: amount
    .optional()
    .describe('How many have nothing in their way, and wait for the scheduler or for `maxMovesPerHost`.'),
  deadline: time.optional().describe('When those that are left are evicted.'),
  stopping: amount.optional().describe('How many were evicted, and may not have stopped yet.'),
  stuck: remainingInstances.describe(`Up to ${MAX_STUCK_LISTED} of those that can't leave.`),
  held: remainingInstances
    .optional()
    .describe(
      `Up to ${MAX_STUCK_LISTED} of those that wait, for \`maxMoving\`, until other members have moved or started.`,
    ),
});
export type DrainDocument = DeepReadonly<z.output<typeof drainDocument>>;

export const providerNodeDocument = z.object({
  provider: name,
  status: providerStatus,
  reason: name.optional().describe('Why it has that status, unless it is enabled.'),
  by: name.optional().describe('Who set that status last.'),
  since: time.optional().describe('When it got that status.'),
  inventory: dictionary(name, inventoryDocument),
  capabilities: names,
  aggregates: names,
  drain: drainDocument.optional(),
  get children() {
    return z.array(providerNodeDocument);
  },
});
export type ProviderNodeDocument = DeepReadonly<z.output<typeof providerNodeDocument>>;

export const childDocument = providerNodeDocument.extend({ root: name }).describe('A provider below a host.');
export type ChildDocument = DeepReadonly<z.output<typeof childDocument>>;

export const machineConflictDocument = z
  .object({
    provider: name.describe('The name that the machine reports under.'),
    machineId: name,
    knownAs: name.optional().describe('The host that this machine is, if it is one.'),
    since: time,
    message: z.string(),
    command: z.string().describe('The shell command that accepts the machine under that name.'),
  })
  .describe('A machine whose reports are refused, because its name or its id belongs to another host.');
export type MachineConflictDocument = DeepReadonly<z.output<typeof machineConflictDocument>>;

export const providerDocument = providerNodeDocument
  .extend({
    shared: z.boolean(),
    machineId: name.optional(),
    conflicts: z.array(machineConflictDocument).optional(),
    maintenance: z
      .object({
        run: name,
        step: maintenanceStep,
        awaitsReport: z.literal(true).optional().describe('In the step `checking`: no report has counted yet.'),
      })
      .optional()
      .describe('Its progress in a rolling maintenance.'),
    baremetal: name.optional(),
    cleaning: name.optional(),
    available: z.boolean(),
    down: z.boolean(),
    downSince: time.optional().describe('When it was marked down.'),
    evacuated: z.literal(true).optional(),
    flappingUntil: time.optional().describe('It has been going down and up, and is a last choice until then.'),
    setAside: z
      .object({ until: time, workloads: names })
      .optional()
      .describe('Too many starts failed here. It takes nothing new until then, or until an operator enables it.'),
    reservedFor: names
      .optional()
      .describe('The workloads for which room is held here, because they wait or are about to move.'),
    overCapacity: z.boolean().describe('It holds more than its capacity or its instance limit allows.'),
    topology,
    instances: amount,
    ioOps: z.number(),
    load: loadSchema.optional(),
    limits: z.object({ maxInstances: amount, maxIoOps: amount }).partial(),
  })
  .describe('A host or shared pool.');
export type ProviderDocument = DeepReadonly<z.output<typeof providerDocument>>;

const lastFailure = z
  .object({ host: name, time, message: z.string().optional().describe("The agent's words.") })
  .optional()
  .describe('The latest `instance.failed`, for six hours. For a gang it may be that of another member.');

export const instanceDocument = z.object({
  instance: amount,
  claim: name,
  state: z.enum(['starting', 'running', 'moving']),
  host: name,
  allocations,
  startsAfter,
  move: z.object({ claim: name, to: name, allocations, startsAfter }).optional(),
  reserved: name.optional().describe('The host where room is held for its move.'),
  lastFailure,
});
export type InstanceDocument = DeepReadonly<z.output<typeof instanceDocument>>;

export const waitDocument = z.object({
  instances: z.array(amount),
  since: time,
  until: time.optional(),
  startAt: time.optional().describe('It is a booking, and starts then.'),
  expectedStart: time.optional().describe('When the durations of the work in its way will have ended.'),
  reason: reasonSchema.describe('Why it began to wait.'),
  obstacle: reasonSchema.optional().describe("Why no host takes it, if the reason doesn't say."),
  reserved: names.optional().describe('The hosts where room is held for it.'),
  allocations: allocations.optional().describe('The shares of pools that it keeps while it waits.'),
  lastFailure,
});
export type WaitDocument = DeepReadonly<z.output<typeof waitDocument>>;

export const workloadStatus = resultStatus.extract(['placed', 'moving', 'waiting', 'booked']);

const workloadState = z.object({
  workload: name,
  id: name,
  status: workloadStatus,
  endsAt: time.optional().describe('When its duration ends.'),
  instances: z.array(instanceDocument).describe('Those that have a place.'),
  waiting: z.array(waitDocument).optional(),
});
export const workloadDocument = workloadState.extend(storedDefinitionFields);
export interface WorkloadDocument extends DeepReadonly<z.output<typeof workloadState>>, Definition {}

const instanceUid = z.string().describe('A UUID that the instance keeps through its moves, evictions and restarts.');
const cell = z.string().describe('Identifies the ledger. After a wipe or a restore it differs, as do the claim ids.');

const assignment = instanceDocument
  .omit({ host: true, move: true, startsAfter: true, reserved: true, lastFailure: true })
  .extend({
    workload: name,
    tenant: name.optional(),
    uid: instanceUid,
    from: name.optional(),
    to: name.optional(),
    peers: z
      .array(name.nullable())
      .optional()
      .describe("For a gang: each instance's host, by its number, or null if it has ended. It is as of this read."),
    spec: z.unknown().optional(),
  })
  .describe(
    'A move shows on both hosts: as `moving` with `to` at the source, and as `starting` with `from` at the other.',
  );
export type Assignment = DeepReadonly<z.output<typeof assignment>>;

export const assignmentsDocument = z
  .object({
    cell,
    revision: amount.describe('Grows whenever the list changes, and may also grow when the view is rebuilt.'),
    assignments: z.array(assignment),
    cleaning: name
      .optional()
      .describe('The claim to echo in `provider.cleaned`, while the node has yet to be cleaned.'),
    evacuateAfterSeconds: z.number().optional().describe("The policy's, if it is set."),
  })
  .describe('All that should run on a host.');
export type AssignmentsDocument = DeepReadonly<z.output<typeof assignmentsDocument>>;

export const sharesDocument = z
  .object({ cell, shares: z.array(instanceUid) })
  .describe('Every instance that holds a share of a pool, whether it is placed, moving or waiting.');
export type SharesDocument = DeepReadonly<z.output<typeof sharesDocument>>;

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly next: string | null;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({
    items: z.array(item),
    next: z.string().nullable().describe('The `cursor` of the next page, or null on the last one.'),
  });
}

export const errorDocument = z.object({ error: z.object({ code: z.string(), message: z.string() }) });
export type ErrorDocument = DeepReadonly<z.output<typeof errorDocument>>;
