import { type InputTopic, REASON_CODES, resultStatus } from '@berth/api';
import { type Clock, type Context, Notifier } from '@berth/base';
import type { Metrics } from '@berth/base/service';
import {
  type Commit,
  countByFrequency,
  countHostStates,
  type Fleet,
  STATE_INPUTS,
  type StateStore,
  usageByClass,
} from '@berth/state';
import type { Log } from '@berth/transport';
import type { LeaderStats } from './leader-term.ts';
import { PlacementState, type PlacementStateOptions } from './placement-state.ts';

/** A scrape omits the lag of a topic if the log takes longer than this to answer. */
const LAG_TIMEOUT_MS = 2000;
/** Any reporter can invent a resource class, so only the classes that the most providers have become label values. */
const MAX_CLASSES = 50;

type ClassUsages = Array<[resourceClass: string, usage: { capacity: number; used: number }]>;

/** Lets the capacity and usage gauges share one pass over the providers. */
const usagesByCommit = new WeakMap<Commit, ClassUsages>();

type Lag = [topic: string, records: number];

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
  const commits = metrics.histogram('commit_duration_seconds', 'The duration of a ledger transaction.');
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
  metrics.gauge('view_stale_seconds', 'The age of the state in the view.', () => {
    const { stats } = service;
    return stats && stats.viewStaleMs / 1000;
  });
  metrics.labelledGauge('lag_records', 'Unprocessed offsets.', 'topic', () => {
    const { stats } = service;
    return stats && readLags(options.log, stats, context);
  });
  registerFleetMetrics(metrics, () => service.stats?.state, context.clock);
  return metrics.trackReadiness('placement-state', service);
}

async function readLags(log: Log, stats: LeaderStats, { clock, signal }: Context): Promise<Lag[]> {
  const allRead = new Notifier(clock);
  const lags: Lag[] = [];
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
    topic === 'requests' ? state.window(partition).floor : positions[topic];
  return (await log.endOffsets(topic)).reduce(
    (sum, end, partition) => sum + Math.max(0, end - processedOffset(partition)),
    0,
  );
}

/** A scrape iterates over the providers and the waiting entries, but never over the instances. */
function registerFleetMetrics(metrics: Metrics, activeState: () => StateStore | undefined, clock: Clock): void {
  const fromState =
    <Value>(read: (state: StateStore) => Value) =>
    (): Value | undefined => {
      const state = activeState();
      return state && read(state);
    };
  metrics.labelledGauge(
    'hosts',
    'Hosts by state.',
    'state',
    fromState(({ fleet }) => Object.entries(countHostStates(fleet))),
  );
  metrics.gauge('instances', 'Placed instances. A moving one counts twice.', fromState(countInstances));
  metrics.gauge('waiting_instances', 'Instances in the queue.', fromState(countWaitingInstances));
  metrics.gauge(
    'longest_wait_seconds',
    'The age of the oldest waiting instance.',
    fromState(
      ({ waits }) =>
        [...waits.values()].reduce((longest, { since }) => Math.max(longest, clock.now() - since), 0) / 1000,
    ),
  );
  metrics.labelledGauge(
    'resource_capacity',
    'Total capacity, after allocation ratios.',
    'class',
    fromState((state) => amountsOf(state, 'capacity')),
  );
  metrics.labelledGauge(
    'resource_used',
    'Total allocated amount.',
    'class',
    fromState((state) => amountsOf(state, 'used')),
  );
}

function countInstances({ fleet }: StateStore): number {
  return [...fleet.hosts.values()].reduce((sum, { root }) => sum + root.occupants, 0);
}

function countWaitingInstances({ waits }: StateStore): number {
  return [...waits.values()].reduce((sum, { instances }) => sum + instances.length, 0);
}

function amountsOf({ fleet, commit }: StateStore, measure: 'capacity' | 'used'): Array<[string, number]> {
  const usages = (commit && usagesByCommit.get(commit)) ?? usageOfTopClasses(fleet);
  if (commit) usagesByCommit.set(commit, usages);
  return usages.map(([resourceClass, usage]) => [resourceClass, usage[measure]]);
}

function usageOfTopClasses(fleet: Fleet): ClassUsages {
  const usages = [...usageByClass(fleet.providers())];
  if (usages.length <= MAX_CLASSES) return usages;
  const ranked = countByFrequency([...fleet.providers()].flatMap(({ supplies }) => [...supplies.keys()]));
  const shown = new Map(ranked.slice(0, MAX_CLASSES));
  return usages.filter(([resourceClass]) => shown.has(resourceClass));
}
