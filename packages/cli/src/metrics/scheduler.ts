import type { Context } from '@berth/runtime';
import { Scheduler, type SchedulerOptions } from '@berth/scheduler';
import type { Metrics } from './metrics.ts';
import { solverMetrics } from './solver.ts';

export function measuredScheduler(options: SchedulerOptions, metrics: Metrics, context: Context): Scheduler {
  const durations = metrics.histogram(
    'request_duration_seconds',
    'From when a scheduler read a request until it saw the answer in the ledger.',
  );
  const conflicts = metrics.counter('conflicts_total', 'Decisions that no longer held, and were made again.');
  const scheduler = new Scheduler(
    {
      ...options,
      onSettled: (durationMs) => durations.observe(durationMs / 1000),
      onConflict: () => conflicts.inc(),
      onSolved: solverMetrics(metrics),
    },
    context,
  );
  metrics.gauge(
    'scheduler_partitions',
    'Partitions of requests that it holds.',
    () => scheduler.vitals.partitions,
  );
  metrics.gauge(
    'scheduler_open_requests',
    'Requests that it has read and that have no answer yet.',
    () => scheduler.vitals.openRequests,
  );
  return metrics.watch('scheduler', scheduler);
}
