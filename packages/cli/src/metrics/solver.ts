import type { SolverReport } from '@berth/solver';
import type { Metrics } from './metrics.ts';

const OUTCOMES = ['improved', 'equal', 'crash', 'overrun', 'wrong-plan'];

/** Registers the solver's metrics, and gives the function that counts one batch. */
export function solverMetrics(metrics: Metrics): (report: SolverReport) => void {
  const batches = metrics.counter(
    'solver_batches_total',
    'Batches given to a solver. Greedy stood in after a crash, overrun or wrong plan.',
    'outcome',
  );
  for (const outcome of OUTCOMES) batches.inc({ outcome }, 0);
  const boots = metrics.counter('solver_boots_total', 'Boots in those batches.');
  let gained = 0;
  metrics.gauge(
    'solver_gained_boots',
    'Boots that plans placed beyond what greedy would have, in all.',
    () => gained,
  );
  const saved = metrics.counter(
    'solver_saved_cost_total',
    'Cost saved over greedy where both placed as many.',
  );
  const gaps = metrics.histogram(
    'solver_gap_ratio',
    "The share of a plan's cost that a better plan might still have saved.",
    { buckets: [0, 0.001, 0.01, 0.05, 0.2, 1] },
  );
  const durations = metrics.histogram('solver_duration_seconds', 'The time that a plan took.', {
    buckets: [0.01, 0.1, 0.5, 1, 2, 10, 60],
  });

  return ({ jobs, greedy, greedyFinished, chosen, improved, gap, elapsedMs, fallback }) => {
    batches.inc({ outcome: fallback?.cause ?? (improved ? 'improved' : 'equal') });
    boots.inc(jobs);
    durations.observe(elapsedMs / 1000);
    if (gap !== undefined) gaps.observe(gap);
    if (!improved || !greedyFinished) return;
    // It can fall: one boot more at a high priority may cost several at a lower one.
    gained += chosen.admitted - greedy.admitted;
    if (chosen.admitted === greedy.admitted) saved.inc(Math.max(0, greedy.cost - chosen.cost));
  };
}
