import { TOPICS, type Topic } from '@berth/contracts';
import { loadPlugins } from '@berth/plugins';
import type { Context } from '@berth/runtime';
import { type Backend, closeBackend, clusterBackend } from '../backend.ts';
import { gatewayAddress } from '../gateway-access.ts';
import { measuredGateway } from '../metrics/gateway.ts';
import { Metrics } from '../metrics/metrics.ts';
import { measuredPlacementState } from '../metrics/placement-state.ts';
import { measuredScheduler } from '../metrics/scheduler.ts';
import { runWithProbes } from '../probes.ts';
import { named, processContext } from '../process-context.ts';
import type { Settings } from '../settings.ts';

const NEEDED_TOPICS = {
  'placement-state': TOPICS,
  scheduler: ['requests', 'claims', 'ledger'],
  gateway: ['reports', 'commands', 'requests', 'results'],
} satisfies Record<string, readonly Topic[]>;

/** A write to the view that times out costs a rebuild, so a pause of the writer's own must not pass for Redis's. */
const WRITER_PATIENCE_MS = 6000;

export async function placementState(settings: Settings): Promise<void> {
  const plugins = await loadPlugins(settings.get('plugin'));
  return onCluster('placement-state', settings, (backend, metrics, context) =>
    runWithProbes(
      measuredPlacementState({ ...backend, plugins }, metrics, context),
      settings,
      context,
      metrics,
    ),
  );
}

export async function scheduler(settings: Settings): Promise<void> {
  const plugins = await loadPlugins(settings.get('plugin'));
  return onCluster('scheduler', settings, (backend, metrics, context) =>
    runWithProbes(measuredScheduler({ ...backend, plugins }, metrics, context), settings, context, metrics),
  );
}

export async function gateway(settings: Settings): Promise<void> {
  const address = await gatewayAddress(settings);
  const plugins = await loadPlugins(settings.get('plugin'));
  return onCluster('gateway', settings, (backend, metrics, context) =>
    measuredGateway({ ...backend, ...address, plugins }, metrics, context).run(),
  );
}

async function onCluster(
  service: keyof typeof NEEDED_TOPICS,
  settings: Settings,
  run: (backend: Backend, metrics: Metrics, context: Context) => Promise<void>,
): Promise<void> {
  const context = named(service, processContext(settings));
  const patienceMs = service === 'placement-state' ? WRITER_PATIENCE_MS : undefined;
  const backend = clusterBackend(NEEDED_TOPICS[service], settings, context, patienceMs);
  await run(backend, new Metrics(), context).finally(() => closeBackend(backend));
}
