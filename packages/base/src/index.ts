// Building blocks that know nothing about placement: data structures, and the clock, randomness, logger and stop
// signal that every service is given, so that the same code runs in production and in virtual time.

export { getOrInsert, groupBy, sortedSet, sumOf } from './collections/built-ins.ts';
export { type ChangeLink, ChangeTracker } from './collections/change-tracker.ts';
export { countingSort } from './collections/counting-sort.ts';
export { Heap, type HeapItem } from './collections/heap.ts';
export { type Clock, type Context, randomId, type Service, systemClock } from './runtime/context.ts';
export { Notifier } from './runtime/notifier.ts';
export { FatalError, retryForever } from './runtime/retry.ts';
export { runUntilFirstExit } from './runtime/run-until-first-exit.ts';
export { runAtOnce, runInSlices, type Steps } from './runtime/steps.ts';
export { VirtualClock } from './runtime/virtual-clock.ts';
