import { z } from 'zod';
import { amount, type DeepReadonly, name, object, time } from '../messages/fields.ts';
import { rebalanceGoal, rebalanceProgress, stepState } from '../messages/rebalance.ts';
import { balanceSchema, reasonSchema } from '../messages/results.ts';

export const MAX_REBALANCES_LISTED = 20;

export const rebalanceSummary = z.object({
  id: name.describe("Its request's."),
  tenant: name.optional(),
  goal: rebalanceGoal,
  automatic: z.literal(true).optional().describe('The cell started it, under `autoRebalance`, and chose its id.'),
  status: z
    .enum(['running', 'cancelling', 'finished', 'cancelled'])
    .describe('It is `cancelling` until the moves that were under way have ended.'),
  startedAt: time,
  endedAt: time.optional(),
  progress: rebalanceProgress,
});
export type RebalanceSummary = DeepReadonly<z.output<typeof rebalanceSummary>>;

export const rebalanceDocument = rebalanceSummary.extend({
  stuck: z
    .literal(true)
    .optional()
    .describe('Nothing is moving, and members that wait for a host use up the budget of every move that could start.'),
  before: balanceSchema,
  after: balanceSchema.describe('As planned.'),
  moves: z.array(
    z.object({
      workload: name,
      tenant: name.optional(),
      instance: amount,
      from: name,
      to: name,
      state: stepState,
      claim: name.optional().describe("The destination's, once the move has started."),
      reason: reasonSchema.optional().describe('What a pending move waits for, or why the move was not made.'),
    }),
  ),
});
export type RebalanceDocument = DeepReadonly<z.output<typeof rebalanceDocument>>;

export const rebalanceList = z.object({
  items: z
    .array(rebalanceDocument)
    .describe(`Up to ${MAX_REBALANCES_LISTED}: those under way and then those that have ended, each newest first.`),
});

export const rebalanceFilters = object({ id: name, tenant: name }).partial();
export type RebalanceFilters = z.output<typeof rebalanceFilters>;
