import { randomUUID } from 'node:crypto';
import type { Context } from '@berth/base';
import { gatewayAddressOf } from '@berth/base/gateway-address';
import {
  createHostProcessContext,
  Metrics,
  pemPaths,
  runIfEntryPoint,
  runWithProbes,
  watchFiles,
  withLoggerName,
} from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import { HttpClient } from '@berth/client/http';
import { openKafkaLog } from '@berth/transport/connect';
import { reporterWithMetrics } from './metrics.ts';
import { clientPublisher, logPublisher, type Publish } from './reports/publishers.ts';
import { type ReporterFlags, reporterCommand } from './settings.ts';
import { sourceOf } from './source-of-flags.ts';

/** Runs a reporter until SIGTERM or SIGINT. It publishes to Kafka if brokers are set, and otherwise to a gateway. */
export async function main(settings: Settings, flags: ReporterFlags): Promise<void> {
  const context = withLoggerName('compute-reporter', createHostProcessContext(settings));
  const brokers = settings.clientBrokers();
  const log = brokers && openKafkaLog(brokers, ['reports'], settings, context);
  const publish = log ? logPublisher(log) : await gatewayPublisher(settings, context);
  const metrics = new Metrics();
  const options = {
    publish,
    source: sourceOf(flags, settings.get('machineId')),
    heartbeatSeconds: flags.heartbeatSeconds,
  };
  const reporter = reporterWithMetrics(options, metrics, context);
  await runWithProbes(reporter, settings, context, metrics).finally(() => log?.close());
}

async function gatewayPublisher(settings: Settings, context: Context): Promise<Publish> {
  const connect = (): Publish =>
    clientPublisher(new HttpClient({ ...gatewayAddressOf(settings), newId: randomUUID }, context), context);
  const publisher = await watchFiles(pemPaths(settings, 'caFile'), connect, context);
  return (reports, providers) => publisher.current(reports, providers);
}

await runIfEntryPoint(import.meta.url, reporterCommand, main);
