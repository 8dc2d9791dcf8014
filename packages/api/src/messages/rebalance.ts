import { z } from 'zod';
import { amount } from './fields.ts';

export const rebalanceGoal = z.enum(['pack', 'spread', 'load']);
export type RebalanceGoal = z.output<typeof rebalanceGoal>;

export const stepState = z.enum(['pending', 'moving', 'done', 'failed', 'skipped', 'cancelled']);
export type StepState = z.output<typeof stepState>;

export const rebalanceProgress = z
  .record(z.enum(['total', ...stepState.options]), amount)
  .describe("How many of a rebalance's moves are in each state.");
export type RebalanceProgress = Readonly<z.output<typeof rebalanceProgress>>;
