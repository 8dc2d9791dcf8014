import { createProcessContext, Metrics, runIfEntryPoint, runWithProbes, withLoggerName } from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import { loadPlugins } from '@berth/engine';
import { closeBackend, openClusterBackend } from '@berth/transport/connect';
import { schedulerWithMetrics } from './metrics.ts';
import { schedulerCommand } from './settings.ts';

/** Runs a scheduler on Kafka and Redis until SIGTERM or SIGINT. */
export async function main(settings: Settings): Promise<void> {
  const plugins = await loadPlugins(settings.get('plugin'));
  const context = withLoggerName('scheduler', createProcessContext(settings));
  const backend = openClusterBackend(['requests', 'claims', 'ledger'], settings, context);
  const metrics = new Metrics();
  const scheduler = schedulerWithMetrics({ ...backend, plugins }, metrics, context);
  await runWithProbes(scheduler, settings, context, metrics).finally(() => closeBackend(backend));
}

await runIfEntryPoint(import.meta.url, schedulerCommand, main);
