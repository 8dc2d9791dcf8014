import type { Context } from '@berth/base';
import type { Metrics } from '@berth/base/service';
import type { SolverReport } from '@berth/solver';
import { Scheduler, type SchedulerOptions } from './scheduler.ts';

const SOLVER_OUTCOMES = ['improved', 'equal', 'crash', 'overrun', 'wrong-plan'];

export function schedulerWithMetrics(options: SchedulerOptions, metrics: Metrics, context: Context): Scheduler {
  const durations = metrics.histogram(
    'request_duration_seconds',
    'The time from reading a request to seeing it settled in the ledger.',
  );
  const conflicts = metrics.counter('conflicts_total', 'Claims that were rejected, and so decided again.');
  const onSettled = (durationMs: number): void => durations.observe(durationMs / 1000);
  const onSolved = registerSolverMetrics(metrics);
  const scheduler = new Scheduler({ ...options, onSettled, onConflict: () => conflicts.inc(), onSolved }, context);
  metrics.gauge('scheduler_partitions', 'Assigned partitions of requests.', () => scheduler.stats.partitions);
  metrics.gauge('scheduler_open_requests', 'Requests read but not yet settled.', () => scheduler.stats.openRequests);
  return metrics.trackReadiness('scheduler', scheduler);
}

/** Registers the solver's metrics, and returns the function that records one batch. */
function registerSolverMetrics(metrics: Metrics): (report: SolverReport) => void {
  const batches = metrics.counter(
    'solver_batches_total',
    'Batches given to a solver. The greedy plan is used after a crash, overrun or wrong plan.',
    'outcome',
  );
  for (const outcome of SOLVER_OUTCOMES) batches.inc({ outcome }, 0);
  const boots = metrics.counter('solver_boots_total', 'Boots in batches given to a solver.');
  let gained = 0;
  metrics.gauge('solver_gained_boots', 'Boots placed beyond those of the greedy plans.', () => gained);
  const saved = metrics.counter('solver_saved_cost_total', 'Cost saved over greedy plans of equal size.');
  const gaps = metrics.histogram('solver_gap_ratio', "The optimality gap, as a fraction of the plan's cost.", {
    buckets: [0, 0.001, 0.01, 0.05, 0.2, 1],
  });
  const durations = metrics.histogram('solver_duration_seconds', 'The time taken to plan a batch.', {
    buckets: [0.01, 0.1, 0.5, 1, 2, 10, 60],
  });

  return ({ jobs, greedy, greedyFinished, chosen, improved, gap, elapsedMs, fallback }) => {
    batches.inc({ outcome: fallback?.cause ?? (improved ? 'improved' : 'equal') });
    boots.inc(jobs);
    durations.observe(elapsedMs / 1000);
    if (gap !== undefined) gaps.observe(gap);
    if (!improved || !greedyFinished) return;
    // This is a gauge because it can fall: one more high-priority boot may displace several of lower priority.
    gained += chosen.admitted - greedy.admitted;
    if (chosen.admitted === greedy.admitted) saved.inc(Math.max(0, greedy.cost - chosen.cost));
  };
}
