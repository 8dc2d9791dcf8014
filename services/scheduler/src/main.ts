import { FatalError } from '@berth/base';
import { createProcessContext, Metrics, runIfEntryPoint, runWithProbes, withLoggerName } from '@berth/base/service';
import { type Settings, settingLabel } from '@berth/base/settings';
import { loadPlugins } from '@berth/engine';
import { openKafkaLog } from '@berth/transport/connect';
import { schedulerWithMetrics } from './metrics.ts';
import { schedulerCommand } from './settings.ts';

/** Runs a scheduler on Kafka until SIGTERM or SIGINT. */
export async function main(settings: Settings): Promise<void> {
  const plugins = await loadPlugins(settings.get('plugin'));
  const context = withLoggerName('scheduler', createProcessContext(settings));
  const brokers = settings.get('kafkaBrokers');
  if (!brokers)
    throw new FatalError(`a scheduler needs ${settingLabel('kafkaBrokers')}; without it, berth up runs embedded`);
  const log = openKafkaLog(brokers, ['requests', 'claims', 'ledger'], settings, context);
  const metrics = new Metrics();
  const scheduler = schedulerWithMetrics({ log, plugins }, metrics, context);
  await runWithProbes(scheduler, settings, context, metrics).finally(() => log.close());
}

await runIfEntryPoint(import.meta.url, schedulerCommand, main);
