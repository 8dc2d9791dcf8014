import { type InputTopic, REASON_CODES, resultStatus, type Usage } from '@berth/api';
import { type Context, Notifier, runInSlices } from '@berth/base';
import type { Metrics } from '@berth/base/service';
import { brokenGroupsOf, type FleetTotals, fleetTotals, queueTotals, STATE_INPUTS } from '@berth/state';
import type { Log } from '@berth/transport';
import type { LeaderStats } from './leader-term.ts';
import { PlacementState, type PlacementStateOptions } from './placement-state.ts';
import { registerTenantMetrics } from './tenant-metrics.ts';

/** A scrape omits the lag of a topic if the log takes longer than this to answer. */
const LAG_TIMEOUT_MS = 2000;
/** Any reporter can invent a resource class, so only the classes that the most providers have become label values. */
const MAX_CLASSES = 50;

type Sample = [label: string, value: number];
type Samples = Sample[] | Promise<Sample[]>;

export function placementStateWithMetrics(
  options: PlacementStateOptions,
  metrics: Metrics,
  context: Context,
): PlacementState {
  const results = metrics.counter('results_total', 'Results, without dry runs.', 'status');
  const reasons = metrics.counter('result_reasons_total', 'Results that have a reason.', 'code');
  // Start every series at 0, or Prometheus would miss its first increase.
  for (const status of resultStatus.options) results.inc({ status }, 0);
  for (const code of REASON_CODES) reasons.inc({ code }, 0);
  const commits = metrics.histogram('commit_duration_seconds', 'The time from a step until it is committed.');
  const onCommit: PlacementStateOptions['onCommit'] = (committed, durationMs) => {
    commits.observe(durationMs / 1000);
    for (const { status, reason, dryRun } of committed) {
      if (dryRun) continue;
      results.inc({ status });
      if (reason) reasons.inc({ code: reason.code });
    }
  };
  const service = new PlacementState({ ...options, onCommit }, context);

  metrics.gauge('state_active', '1 for the leader, 0 for a standby.', () => Number(service.stats !== undefined));
  registerLeaderMetrics(metrics, service, options.log, context);
  return metrics.trackReadiness('placement-state', service);
}

/** Only the leader has these. A scrape iterates over the providers, groups and queue, but not over the instances. */
function registerLeaderMetrics(metrics: Metrics, service: PlacementState, log: Log, context: Context): void {
  const gauge = (name: string, help: string, read: (stats: LeaderStats) => number | Promise<number>): void =>
    metrics.gauge(name, help, () => service.stats && read(service.stats));
  const labelledGauge = (name: string, help: string, label: string, read: (stats: LeaderStats) => Samples): void =>
    metrics.labelledGauge(name, help, label, () => service.stats && read(service.stats));
  // The gauges of one scrape share one pass over the providers.
  let pass: Promise<FleetTotals> | undefined;
  const totalsOf = ({ state }: LeaderStats): Promise<FleetTotals> => {
    pass ??= runInSlices(fleetTotals(state.fleet), context).finally(() => {
      pass = undefined;
    });
    return pass;
  };
  const commonClassesOf = async (stats: LeaderStats): Promise<Array<[resourceClass: string, usage: Usage]>> =>
    [...(await totalsOf(stats)).classes]
      .sort(([a, m], [b, n]) => n.providers - m.providers || (a < b ? -1 : 1))
      .slice(0, MAX_CLASSES);
  const amountsOf =
    (measure: keyof Usage) =>
    async (stats: LeaderStats): Promise<Sample[]> =>
      (await commonClassesOf(stats)).map(([resourceClass, usage]) => [resourceClass, usage[measure]]);

  gauge('view_stale_seconds', 'The age of the state in the view.', ({ viewStaleMs }) => viewStaleMs / 1000);
  gauge('view_too_large', '1 while Redis is too small for the view.', ({ isViewTooLarge }) => Number(isViewTooLarge));
  gauge('failed_timers', 'Timers that threw, and are set aside.', ({ failedTimers }) => failedTimers);
  labelledGauge('lag_records', 'Unprocessed offsets.', 'topic', (stats) => readLags(log, stats, context));
  labelledGauge('hosts', 'Hosts by state.', 'state', async (stats) => Object.entries((await totalsOf(stats)).hosts));
  labelledGauge('broken_groups', 'Groups whose rule is broken.', 'rule', async (stats) => {
    // After a change of policy, this first rebuilds the trees in slices.
    await totalsOf(stats);
    const { hard, soft } = brokenGroupsOf(stats.state.fleet);
    return Object.entries({ hard, soft });
  });
  gauge(
    'instances',
    'Placed instances. A moving one counts twice.',
    async (stats) => (await totalsOf(stats)).instances,
  );
  gauge(
    'machine_conflicts',
    'Machines whose reports are refused.',
    async (stats) => (await totalsOf(stats)).conflicts.length,
  );
  const queueOf = ({ state }: LeaderStats) => queueTotals(state.fleet, context.clock.now());
  gauge('waiting_instances', 'Instances in the queue.', (stats) => queueOf(stats).waiting);
  gauge('booked_instances', 'Instances of bookings that have not started.', (stats) => queueOf(stats).booked);
  gauge(
    'longest_wait_seconds',
    'The age of the oldest waiting instance.',
    (stats) => queueOf(stats).longestWaitMs / 1000,
  );
  labelledGauge('resource_capacity', 'Total capacity, after allocation ratios.', 'class', amountsOf('capacity'));
  labelledGauge('resource_used', 'Total allocated amount.', 'class', amountsOf('used'));
  registerTenantMetrics(metrics, async () => {
    const { stats } = service;
    return (
      stats && { tenants: stats.state.fleet.tenants.set, classes: [...new Map(await commonClassesOf(stats)).keys()] }
    );
  });
}

async function readLags(log: Log, stats: LeaderStats, { clock, signal }: Context): Promise<Sample[]> {
  const allRead = new Notifier(clock);
  const lags: Sample[] = [];
  const reads = [...STATE_INPUTS, 'requests' as const].map(async (topic) =>
    lags.push([topic, await lagOf(topic, log, stats)]),
  );
  void Promise.allSettled(reads).then(() => allRead.notify());
  await allRead.wait(signal, LAG_TIMEOUT_MS);
  return lags;
}

/** The lag of `requests` comes from the ledger's settled offsets, so it is reported even if no scheduler runs. */
async function lagOf(topic: InputTopic | 'claims', log: Log, { state, positions }: LeaderStats): Promise<number> {
  const processedOffset = (partition: number): number =>
    topic === 'requests' ? state.settledOffsets(partition).floor : positions[topic];
  const ends = await log.endOffsets(topic);
  return ends.reduce((sum, end, partition) => sum + Math.max(0, end - processedOffset(partition)), 0);
}
