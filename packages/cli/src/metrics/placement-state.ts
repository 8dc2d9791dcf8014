import { type InputTopic, REASON_CODES, resultStatus, STATE_INPUTS } from '@berth/contracts';
import type { Log } from '@berth/log';
import { PlacementState, type PlacementStateOptions, type StateVitals } from '@berth/placement-state';
import { Bell, type Context } from '@berth/runtime';
import { fleetMetrics } from './fleet.ts';
import type { Metrics } from './metrics.ts';

/** A scrape goes without the lag rather than wait longer for the log. */
const LAG_PATIENCE_MS = 2000;

type Lag = [topic: string, records: number];

export function measuredPlacementState(
  options: PlacementStateOptions,
  metrics: Metrics,
  context: Context,
): PlacementState {
  const results = metrics.counter('results_total', 'Results, but for those of dry runs.', 'status');
  const reasons = metrics.counter('result_reasons_total', 'Those of them that give a reason.', 'code');
  // Prometheus would miss the first step of a series that doesn't start from 0.
  for (const status of resultStatus.options) results.inc({ status }, 0);
  for (const code of REASON_CODES) reasons.inc({ code }, 0);
  const commits = metrics.histogram('commit_duration_seconds', 'The time that a transaction took to write.');
  const onCommit: PlacementStateOptions['onCommit'] = (outcomes, durationMs) => {
    commits.observe(durationMs / 1000);
    for (const { status, reason, dryRun } of outcomes) {
      if (dryRun) continue;
      results.inc({ status });
      if (reason) reasons.inc({ code: reason.code });
    }
  };
  const service = new PlacementState({ ...options, onCommit }, context);

  metrics.gauge('state_active', '1 for the placement-state that writes, 0 for a standby.', () =>
    Number(service.vitals !== undefined),
  );
  metrics.gauge('view_stale_seconds', 'How old the state is that the view is known to show.', () => {
    const { vitals } = service;
    return vitals && vitals.viewStaleMs / 1000;
  });
  metrics.gauges('lag_records', 'Offsets from the oldest unanswered or unread record on.', 'topic', () => {
    const { vitals } = service;
    return vitals && lagsWithinPatience(options.log, vitals, context);
  });
  fleetMetrics(metrics, () => service.vitals?.books, context.clock);
  return metrics.watch('placement-state', service);
}

async function lagsWithinPatience(log: Log, vitals: StateVitals, { clock, signal }: Context): Promise<Lag[]> {
  const heard = new Bell(clock);
  const lags: Lag[] = [];
  const asking = [...STATE_INPUTS, 'requests' as const].map(async (topic) =>
    lags.push([topic, await lagOf(topic, log, vitals)]),
  );
  void Promise.allSettled(asking).then(() => heard.ring());
  await heard.wait(signal, LAG_PATIENCE_MS);
  return lags;
}

/** The ledger tells how far `requests` is settled, so its lag shows even when no scheduler runs. */
async function lagOf(
  topic: InputTopic | 'claims',
  log: Log,
  { books, positions }: StateVitals,
): Promise<number> {
  const doneIn = (partition: number): number =>
    topic === 'requests' ? books.window(partition).floor : positions[topic];
  return (await log.ends(topic)).reduce(
    (sum, end, partition) => sum + Math.max(0, end - doneIn(partition)),
    0,
  );
}
