import { z } from 'zod';
import { checkDefinition, definitionFields, maxMoving, priorityFields, requestsResources } from './definition.ts';
import {
  amount,
  envelope,
  hasItems,
  limitedCount,
  list,
  name,
  object,
  positiveSeconds,
  resources,
  seconds,
} from './fields.ts';
import { LIMITS } from './limits.ts';
import { rebalanceGoal } from './rebalance.ts';

const requestFields = {
  ...envelope,
  tenant: name.optional(),
  tenantOnly: z
    .boolean()
    .optional()
    .describe("Answer as if no other tenant's workloads existed. A tenant's token sets it."),
  dryRun: z.boolean().optional(),
};
const workloadRequestFields = { ...requestFields, workload: name };

const boot = object({
  type: z.literal('boot'),
  ...workloadRequestFields,
  ...definitionFields,
  wait: z.union([z.boolean(), seconds], 'must be true, false or a number of seconds').optional(),
})
  .refine(requestsResources, 'a boot must ask for something: give resources or parts an amount above 0')
  .superRefine(checkDefinition);

const release = object({
  type: z.literal('release'),
  ...workloadRequestFields,
  instances: list(amount).refine(hasItems, 'is empty; leave it out to release the whole workload').optional(),
});

const resize = object({ type: z.literal('resize'), ...workloadRequestFields, resources });

const update = object({
  type: z.literal('update'),
  ...workloadRequestFields,
  ...priorityFields,
  count: limitedCount(0, LIMITS.count).optional(),
  maxMoving: maxMoving.nullish().describe('Null removes the budget.'),
  durationSeconds: positiveSeconds.optional().describe('The new whole duration, counted from the same start.'),
});

const move = object({
  type: z.literal('move'),
  ...workloadRequestFields,
  instance: amount.optional(),
  to: name.optional(),
});

const rebalance = object({
  type: z.literal('rebalance'),
  ...requestFields,
  goal: rebalanceGoal.optional(),
  maxMoves: limitedCount(0, LIMITS.moves).optional(),
});

const cancelRebalance = object({
  type: z.literal('rebalance.cancel'),
  ...requestFields,
  rebalance: envelope.id.describe('Only the rebalance with this id.'),
});

// Each boot is parsed separately, so that an invalid one does not fail the others.
const batch = object({
  type: z.literal('batch'),
  ...requestFields,
  boots: list(z.unknown(), LIMITS.boots).describe('Boots, whose `type` may be left out.'),
});

export const requestSchemas = {
  boot,
  release,
  resize,
  update,
  move,
  rebalance,
  'rebalance.cancel': cancelRebalance,
  batch,
};

export type Request = z.output<(typeof requestSchemas)[keyof typeof requestSchemas]>;
export type RequestOf<Type extends Request['type']> = Extract<Request, { type: Type }>;

export function workloadOf(request: Request): string | undefined {
  return 'workload' in request ? request.workload : undefined;
}
