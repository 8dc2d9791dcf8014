import type { DriverFlags, DriverName } from '@berth/agent/settings';
import { TOPICS } from '@berth/api';
import { type Context, FatalError, Notifier, runUntilFirstExit } from '@berth/base';
import { createProcessContext, Metrics, withLoggerName } from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import { ComputeReporter, localMachineSource, logPublisher, type Publish } from '@berth/compute-reporter';
import { loadPlugins, type Plugins } from '@berth/engine';
import { type HttpOptions, readHttpOptions } from '@berth/gateway/main';
import { gatewayWithMetrics } from '@berth/gateway/metrics';
import { placementStateWithMetrics } from '@berth/placement-state/metrics';
import { schedulerWithMetrics } from '@berth/scheduler/metrics';
import { MemoryLog } from '@berth/transport';
import {
  type Backend,
  closeBackend,
  isClusterConfigured,
  openClusterBackend,
  openEmbeddedBackend,
} from '@berth/transport/connect';

/** The other services start just after the gateway is ready, so /readyz waits this long for them. */
const READINESS_TIMEOUT_MS = 3000;
const READINESS_POLL_MS = 50;
/** Kafka takes 3 seconds to elect the first placement-state, which then builds the view. */
const FIRST_VIEW_MS = 10_000;
/** The services share one thread, so none may keep it from the gateway's callers for long. */
const MAX_BLOCKING_MS = 25;

/** A task that runs beside the services, and gets the gateway's URL. The whole cell stops if it ends. */
export type ExtraTask = (url: string, context: Context, metrics: Metrics) => Promise<unknown>;

interface UpFlags extends DriverFlags {
  readonly reportThisMachine?: boolean;
  readonly agent?: DriverName;
}

/** Runs `berth up`: on Kafka and Redis if either is set, and otherwise embedded. */
export async function up(flags: UpFlags, settings: Settings): Promise<void> {
  const { agent: driver } = flags;
  if (driver && settings.get('tokensFile') && !settings.get('token'))
    throw new FatalError("with tokens, --agent needs an agent's token in BERTH_TOKEN");
  const context = createProcessContext(settings);
  const http = await readHttpOptions(settings, context);
  const plugins = await loadPlugins(settings.get('plugin'));
  const backend = isClusterConfigured(settings)
    ? openClusterBackend(TOPICS, settings, context)
    : await openEmbeddedBackend(settings, context);
  const reporter: ExtraTask = (_, inner) =>
    reportLocalMachine(logPublisher(backend.log), inner, settings.get('machineId'));
  const agent: ExtraTask | undefined =
    driver &&
    (async (url, inner, metrics) => {
      const { runAgent } = await import('@berth/agent');
      await runAgent({ ...flags, driver }, settings, { url, metrics }, inner);
    });
  await runAllServices(backend, http, plugins, agent ? [agent] : flags.reportThisMachine ? [reporter] : [], context);
}

export function reportLocalMachine(publish: Publish, context: Context, machineId?: string): Promise<void> {
  const options = { publish, source: localMachineSource({ machineId }) };
  return new ComputeReporter(options, withLoggerName('compute-reporter', context)).run();
}

/**
 * Runs every service in this process with one metrics registry, and then closes the backend. The gateway starts first,
 * so it is already serving when any service logs `ready`.
 */
export async function runAllServices(
  backend: Backend,
  http: HttpOptions,
  plugins: Plugins,
  extraTasks: readonly ExtraTask[],
  context: Context,
): Promise<void> {
  const gatewayReady = new Notifier(context.clock);
  let url = '';
  const onReady = (gatewayUrl: string): void => {
    url = gatewayUrl;
    gatewayReady.notify();
  };
  const metrics = new Metrics();
  const unreadyServices = (): Promise<string[]> => unreadyAfterTimeout(metrics, context);
  // An embedded cell keeps only its ledger, so a snapshot wouldn't outlive the process.
  const snapshotAfterRecords = backend.log instanceof MemoryLog ? Number.POSITIVE_INFINITY : undefined;
  const options = { ...backend, plugins, maxBlockingMs: MAX_BLOCKING_MS, snapshotAfterRecords };
  const gatewayOptions = { ...options, ...http, onReady, unreadyServices, firstViewMs: FIRST_VIEW_MS };
  const laterTasks: ExtraTask[] = [
    (_, inner) => placementStateWithMetrics(options, metrics, withLoggerName('placement-state', inner)).run(),
    (_, inner) => schedulerWithMetrics(options, metrics, withLoggerName('scheduler', inner)).run(),
    ...extraTasks,
  ];
  await runUntilFirstExit(context, [
    (inner) => gatewayWithMetrics(gatewayOptions, metrics, withLoggerName('gateway', inner)).run(),
    ...laterTasks.map((task) => async (inner: Context) => {
      await gatewayReady.until(() => url !== '', inner.signal);
      await task(url, inner, metrics);
    }),
  ]).finally(() => closeBackend(backend));
}

async function unreadyAfterTimeout(metrics: Metrics, { clock, signal }: Context): Promise<string[]> {
  for (let waited = 0; waited < READINESS_TIMEOUT_MS; waited += READINESS_POLL_MS) {
    if (metrics.unreadyServices.length === 0) break;
    await new Notifier(clock).wait(signal, READINESS_POLL_MS);
  }
  return metrics.unreadyServices;
}
