import { listedProviders, type Source, thisMachine } from '@berth/compute-reporter';
import { FileError, readMessageFile } from '@berth/simulator';
import { gatewayClient } from '../gateway-access.ts';
import { Metrics } from '../metrics/metrics.ts';
import { measuredReporter } from '../metrics/reporter.ts';
import { runWithProbes } from '../probes.ts';
import { named, processContext } from '../process-context.ts';
import { clientPublisher, logPublisher } from '../publishers.ts';
import { kafkaLog } from '../server-access.ts';
import type { Settings } from '../settings.ts';

interface ReporterFlags {
  readonly name?: string;
  readonly settings?: string;
  readonly providers?: string;
  readonly file?: string;
  readonly heartbeatSeconds?: number;
}

export async function computeReporter(flags: ReporterFlags, settings: Settings): Promise<void> {
  const context = named('compute-reporter', processContext(settings));
  const brokers = settings.clientBrokers();
  const log = brokers && kafkaLog(brokers, ['reports'], settings, context);
  const publish = log ? logPublisher(log) : clientPublisher(gatewayClient(settings, context), context);
  const metrics = new Metrics();
  const reporter = measuredReporter(
    { publish, source: sourceOf(flags), heartbeatSeconds: flags.heartbeatSeconds },
    metrics,
    context,
  );
  await runWithProbes(reporter, settings, context, metrics).finally(() => log?.close());
}

function sourceOf({ name, settings, file, providers = file }: ReporterFlags): Source {
  if (providers !== undefined) return listedProviders(() => readMessageFile(providers));
  return thisMachine({ name, settings: settings === undefined ? undefined : () => readSettings(settings) });
}

async function readSettings(path: string): Promise<unknown> {
  const [first, second] = await readMessageFile(path);
  // A file that is being rewritten is empty for a moment, which must not give away what is reserved.
  if (!first) throw new FileError(path, 'holds no settings; write {} to have none');
  if (second) throw new FileError(second.where, 'a settings file holds one object');
  return first.value;
}
