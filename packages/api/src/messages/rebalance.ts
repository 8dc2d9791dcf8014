import { z } from 'zod';
import { amount } from './fields.ts';
import { formatCount } from './text.ts';

export const rebalanceGoal = z.enum(['pack', 'spread', 'load']);
export type RebalanceGoal = z.output<typeof rebalanceGoal>;

export const stepState = z.enum(['pending', 'moving', 'done', 'failed', 'skipped', 'cancelled']);
export type StepState = z.output<typeof stepState>;

export const rebalanceProgress = z
  .record(z.enum(['total', ...stepState.options]), amount)
  .describe("How many of a rebalance's moves are in each state.");
export type RebalanceProgress = Readonly<z.output<typeof rebalanceProgress>>;

/** Such as "2 of 5 moves done, 1 moving, 2 pending". */
export function describeProgress(progress: RebalanceProgress): string {
  const others = stepState.options.filter((state) => state !== 'done' && progress[state] > 0);
  const done = `${progress.done} of ${formatCount(progress.total, 'move')} done`;
  return [done, ...others.map((state) => `${progress[state]} ${state}`)].join(', ');
}
