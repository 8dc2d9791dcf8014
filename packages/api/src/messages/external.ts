// The command with which another scheduler, such as OpenStack's, keeps its providers and workloads in a cell.
import { z } from 'zod';
import {
  allocations,
  amount,
  capability,
  dictionary,
  envelope,
  findDuplicate,
  list,
  name,
  numberIn,
  object,
  resourceClass,
  seconds,
  tooLarge,
  wholeNumber,
} from './fields.ts';
import { jsonBytes } from './json.ts';
import { LIMITS } from './limits.ts';
import { inventoryRecordShape } from './reports.ts';

const generationFields = {
  ifGeneration: amount.nullish().describe('It must have this generation now. With null, it must be new.'),
  addToGeneration: wholeNumber(0, 2 ** 32).optional(),
};

/** Unlike a report's, it may admit nothing: through a ratio of 0, or a `minUnit` above `maxUnit`. */
const inventoryRecord = object({ ...inventoryRecordShape, allocationRatio: numberIn(0).optional() }).refine(
  ({ total, reserved = 0 }) => reserved <= total,
  'reserved is more than total',
);

/** A field that is left out stays as it is. */
const providerChange = object({
  provider: name,
  uuid: name.describe('What the other scheduler calls it. It never changes, and no two providers have the same.'),
  ...generationFields,
  parent: name.nullish().describe('With null, it is a root.'),
  inventory: dictionary(resourceClass, inventoryRecord).optional(),
  shared: z.boolean().optional().describe('Only a provider without a parent or children can be a pool.'),
  capabilities: list(capability).optional().describe('Those of the source that `managedBy` names.'),
  disabled: z.boolean().optional().describe('It changes no status that an operator has set.'),
  addAggregates: list(name).optional(),
  removeAggregates: list(name).optional(),
  rename: name.optional().describe('The rest of the message uses the old name.'),
  delete: z.literal(true).optional(),
}).refine(
  ({ provider, uuid, ifGeneration, delete: isDeleted, ...rest }) =>
    !isDeleted || (ifGeneration !== null && Object.keys(rest).length === 0),
  'a provider that is deleted takes no other change',
);
export type ExternalProviderChange = z.output<typeof providerChange>;

const workloadChange = object({
  workload: name,
  ...generationFields,
  tenant: name.optional(),
  hints: z
    .unknown()
    .refine((hints) => jsonBytes(hints) <= LIMITS.payloadBytes, tooLarge(`take over ${LIMITS.payloadBytes} bytes`))
    .optional(),
  allocations: allocations.describe('They replace its present ones. Without any, it is released.'),
});
export type ExternalWorkloadChange = z.output<typeof workloadChange>;

const declaration = object({ kind: z.enum(['class', 'capability']), name });
export type Declaration = z.output<typeof declaration>;

export const externalApply = object({
  type: z.literal('external.apply'),
  ...envelope,
  managedBy: name.describe('The other scheduler.'),
  providers: list(providerChange, LIMITS.providers).optional().describe('A parent comes before its children.'),
  workloads: list(workloadChange, LIMITS.externalWorkloads).optional(),
  declare: list(declaration).optional().describe('Names that exist even while no provider has them.'),
  undeclare: list(declaration).optional(),
  adopt: z.boolean().optional().describe('The workloads run already, so they are recorded whether they fit or not.'),
  timeoutSeconds: seconds.optional().describe('It is refused if it has lain unread for longer.'),
}).superRefine(({ providers = [], workloads = [] }, context) => {
  const duplicate =
    findDuplicate(providers.map(({ provider }) => provider)) ??
    findDuplicate(providers.map(({ uuid }) => uuid)) ??
    findDuplicate(workloads.map(({ workload }) => workload));
  if (duplicate !== undefined) context.addIssue(`${duplicate} is listed twice`);
});
