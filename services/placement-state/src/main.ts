import { TOPICS } from '@berth/api';
import { runUntilFirstExit } from '@berth/base';
import { createProcessContext, Metrics, runIfEntryPoint, runWithProbes, withLoggerName } from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import { loadPlugins } from '@berth/engine';
import { CellHealth } from '@berth/transport';
import { closeBackend, openClusterBackend } from '@berth/transport/connect';
import { placementStateWithMetrics } from './metrics.ts';
import { placementStateCommand } from './settings.ts';

/** A view write that times out forces a rebuild, so a pause of this process must not look like a Redis outage. */
const VIEW_TIMEOUT_MS = 6000;

/** Runs placement-state on Kafka and Redis until SIGTERM or SIGINT. */
export async function main(settings: Settings): Promise<void> {
  const plugins = await loadPlugins(settings.get('plugin'));
  const context = withLoggerName('placement-state', createProcessContext(settings));
  const backend = openClusterBackend(TOPICS, settings, context, VIEW_TIMEOUT_MS);
  const metrics = new Metrics();
  const service = placementStateWithMetrics({ ...backend, plugins }, metrics, context);
  await runUntilFirstExit(context, [
    async (inner) => {
      const health = new CellHealth(backend, ['scheduler'], inner);
      void health.logProblems();
      await runWithProbes(service, settings, context, metrics, () => health.problems());
    },
  ]).finally(() => closeBackend(backend));
}

await runIfEntryPoint(import.meta.url, placementStateCommand, main);
