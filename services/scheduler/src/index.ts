// Turns requests into claims. It is optimistic and keeps nothing that the ledger doesn't:
// placement-state judges every claim, and writes every answer.
export { Scheduler, type SchedulerOptions } from './scheduler.ts';
