// Turns requests into claims. It decides optimistically and keeps no state of its own: placement-state checks every
// claim and writes every result.
export { Scheduler, type SchedulerOptions } from './scheduler.ts';
