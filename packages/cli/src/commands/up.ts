import { TOPICS } from '@berth/api';
import { createProcessContext, withLoggerName } from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import { ComputeReporter, localMachineSource, logPublisher } from '@berth/compute-reporter';
import { loadPlugins } from '@berth/engine';
import { readHttpOptions } from '@berth/gateway/main';
import { isClusterConfigured, openClusterBackend, openEmbeddedBackend } from '@berth/transport/connect';
import { type ExtraTask, runAllServices } from './all-services.ts';

/** Runs `berth up`: on Kafka and Redis if either is set, and otherwise embedded. */
export async function up({ reportThisMachine }: { reportThisMachine?: boolean }, settings: Settings): Promise<void> {
  const context = createProcessContext(settings);
  const http = await readHttpOptions(settings);
  const plugins = await loadPlugins(settings.get('plugin'));
  const backend = isClusterConfigured(settings)
    ? openClusterBackend(TOPICS, settings, context)
    : await openEmbeddedBackend(settings, context);
  const reporter: ExtraTask = (_, inner) =>
    new ComputeReporter(
      { publish: logPublisher(backend.log), source: localMachineSource() },
      withLoggerName('compute-reporter', inner),
    ).run();
  await runAllServices(backend, http, plugins, reportThisMachine ? [reporter] : [], context);
}
