import { ComputeReporter, thisMachine } from '@berth/compute-reporter';
import { TOPICS } from '@berth/contracts';
import { loadPlugins } from '@berth/plugins';
import { clusterBackend, embeddedBackend, wantsCluster } from '../backend.ts';
import { gatewayAddress } from '../gateway-access.ts';
import { named, processContext } from '../process-context.ts';
import { logPublisher } from '../publishers.ts';
import type { Settings } from '../settings.ts';
import { type Companion, runWholeCell } from '../whole-cell.ts';

export async function up(
  { reportThisMachine }: { reportThisMachine?: boolean },
  settings: Settings,
): Promise<void> {
  const context = processContext(settings);
  const address = await gatewayAddress(settings);
  const plugins = await loadPlugins(settings.get('plugin'));
  const backend = wantsCluster(settings)
    ? clusterBackend(TOPICS, settings, context)
    : await embeddedBackend(settings, context);
  const reporter: Companion = (_, inner) =>
    new ComputeReporter(
      { publish: logPublisher(backend.log), source: thisMachine() },
      named('compute-reporter', inner),
    ).run();
  await runWholeCell(backend, address, plugins, reportThisMachine ? [reporter] : [], context);
}
