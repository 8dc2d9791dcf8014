import type { Context } from './context.ts';
import { Notifier } from './notifier.ts';

/** Work that may be long. It yields wherever it can be paused. */
export type Steps<Result = void> = Generator<void, Result, unknown>;

const SLICE_MS = 25;

export function runAtOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Lets the event loop run after each slice of time. Once the signal has aborted, it finishes the work at once. */
export async function runInSlices<Result>(
  steps: Steps<Result>,
  { clock, signal }: Context,
  { sliceMs = SLICE_MS, onPause = (): void => {} } = {},
): Promise<Result> {
  for (let start = clock.now(); ; ) {
    const step = steps.next();
    if (step.done) return step.value;
    if (Math.abs(clock.now() - start) < sliceMs) continue;
    onPause();
    await new Notifier(clock).wait(signal, 0);
    start = clock.now();
  }
}
