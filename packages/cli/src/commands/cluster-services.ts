import { TOPICS, type Topic } from '@berth/contracts';
import { Gateway } from '@berth/gateway';
import { PlacementState } from '@berth/placement-state';
import { loadPlugins } from '@berth/plugins';
import type { Context } from '@berth/runtime';
import { Scheduler } from '@berth/scheduler';
import { Registry } from 'prom-client';
import { type Backend, closeBackend, clusterBackend } from '../backend.ts';
import { gatewayAddress } from '../gateway-access.ts';
import { runWithProbes } from '../probes.ts';
import { named, processContext } from '../process-context.ts';
import type { Settings } from '../settings.ts';
import { solverMetrics } from '../solver-metrics.ts';

const NEEDED_TOPICS = {
  'placement-state': TOPICS,
  scheduler: ['requests', 'claims', 'ledger'],
  gateway: ['reports', 'commands', 'requests', 'results'],
} satisfies Record<string, readonly Topic[]>;

export async function placementState(settings: Settings): Promise<void> {
  const plugins = await loadPlugins(settings.get('plugin'));
  return onCluster('placement-state', settings, (backend, context) =>
    runWithProbes(new PlacementState({ ...backend, plugins }, context), settings, context),
  );
}

export async function scheduler(settings: Settings): Promise<void> {
  const plugins = await loadPlugins(settings.get('plugin'));
  const metrics = new Registry();
  const onSolved = solverMetrics(metrics);
  return onCluster('scheduler', settings, (backend, context) =>
    runWithProbes(new Scheduler({ ...backend, plugins, onSolved }, context), settings, context, metrics),
  );
}

export async function gateway(settings: Settings): Promise<void> {
  const address = await gatewayAddress(settings);
  const plugins = await loadPlugins(settings.get('plugin'));
  return onCluster('gateway', settings, (backend, context) =>
    new Gateway({ ...backend, ...address, plugins }, context).run(),
  );
}

async function onCluster(
  service: keyof typeof NEEDED_TOPICS,
  settings: Settings,
  run: (backend: Backend, context: Context) => Promise<void>,
): Promise<void> {
  const context = named(service, processContext(settings));
  const backend = clusterBackend(NEEDED_TOPICS[service], settings, context);
  await run(backend, context).finally(() => closeBackend(backend));
}
