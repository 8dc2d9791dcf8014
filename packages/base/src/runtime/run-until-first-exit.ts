import { setMaxListeners } from 'node:events';
import type { Context } from './context.ts';

/**
 * Runs tasks concurrently until the first one ends or the context's signal aborts, then aborts the others and waits for
 * them. Rejects if that first task failed. An error from a task that is being stopped is ignored.
 */
export async function runUntilFirstExit(
  context: Context,
  tasks: ReadonlyArray<(context: Context) => Promise<unknown>>,
): Promise<void> {
  if (context.signal.aborted) return;
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  setMaxListeners(0, controller.signal);
  context.signal.addEventListener('abort', stop);
  const failures: unknown[] = [];
  await Promise.all(
    tasks.map(async (task) => {
      try {
        await task({ ...context, signal: controller.signal });
      } catch (error) {
        if (!controller.signal.aborted) failures.push(error);
      }
      stop();
    }),
  );
  context.signal.removeEventListener('abort', stop);
  if (failures.length > 0) throw failures[0];
}
