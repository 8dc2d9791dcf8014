import type { Report } from '@berth/solver';
import { Counter, Gauge, Histogram, type Registry } from 'prom-client';

const OUTCOMES = ['improved', 'equal', 'crash', 'overrun', 'wrong-plan'];

/** Registers the solver's metrics, and gives the function that counts one batch. */
export function solverMetrics(registry: Registry): (report: Report) => void {
  const about = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
    name: `berth_solver_${name}`,
    help,
    registers: [registry],
  });
  const batches = new Counter({
    ...about(
      'batches_total',
      'Batches given to a solver. Greedy stood in after a crash, overrun or wrong plan.',
    ),
    labelNames: ['outcome'],
  });
  for (const outcome of OUTCOMES) batches.inc({ outcome }, 0);
  const boots = new Counter(about('boots_total', 'Boots in those batches.'));
  const gained = new Gauge(
    about('gained_boots', 'Boots that plans placed beyond what greedy would have, in all.'),
  );
  const saved = new Counter(about('saved_cost_total', 'Cost saved over greedy where both placed as many.'));
  const gaps = new Histogram({
    ...about('gap_ratio', "The share of a plan's cost that a better plan might still have saved."),
    buckets: [0, 0.001, 0.01, 0.05, 0.2, 1],
  });
  const durations = new Histogram({
    ...about('duration_seconds', 'The time that a plan took.'),
    buckets: [0.01, 0.1, 0.5, 1, 2, 10, 60],
  });

  return ({ jobs, greedy, greedyFinished, chosen, improved, gap, elapsedMs, fallback }) => {
    batches.inc({ outcome: fallback?.cause ?? (improved ? 'improved' : 'equal') });
    boots.inc(jobs);
    durations.observe(elapsedMs / 1000);
    if (gap !== undefined) gaps.observe(gap);
    if (!improved || !greedyFinished) return;
    // It can fall: one boot more at a high priority may cost several at a lower one.
    gained.inc(chosen.admitted - greedy.admitted);
    if (chosen.admitted === greedy.admitted) saved.inc(Math.max(0, greedy.cost - chosen.cost));
  };
}
