import { fileURLToPath } from 'node:url';
import type { Context } from '@berth/base';
import { DEFAULT_PORT } from '@berth/base/addresses';
import { readAuthorities } from '@berth/base/certificates';
import {
  createProcessContext,
  Metrics,
  type PortSecurity,
  runIfEntryPoint,
  watchPortSecurity,
  withLoggerName,
} from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import { loadPlugins } from '@berth/engine';
import { closeBackend, openClusterBackend } from '@berth/transport/connect';
import type { GatewayOptions } from './gateway.ts';
import { gatewayWithMetrics } from './metrics.ts';
import { gatewayCommand } from './settings.ts';

/** The built dashboard lies beside the bundle, in dist/. A gateway that runs from source serves that build too. */
const DASHBOARD_PATH = import.meta.url.endsWith('.ts') ? '../../../dist/dashboard' : 'dashboard';

export type HttpOptions = PortSecurity & Pick<GatewayOptions, 'host' | 'port' | 'dashboard' | 'placement'>;

export async function readHttpOptions(settings: Settings, context: Context): Promise<HttpOptions> {
  return {
    ...(await watchPortSecurity(settings, context)),
    host: settings.get('host'),
    port: settings.get('port') ?? DEFAULT_PORT,
    dashboard: fileURLToPath(new URL(DASHBOARD_PATH, import.meta.url)),
    placement: readPlacementOptions(settings),
  };
}

function readPlacementOptions(settings: Settings): GatewayOptions['placement'] {
  const [port, url] = [settings.get('placementPort'), settings.get('keystoneUrl')];
  if (port === undefined) return undefined;
  const keystone = url === undefined ? undefined : { url, ca: readAuthorities(settings, 'keystoneCaFile') };
  return { host: settings.get('placementHost') ?? settings.get('host'), port, keystone };
}

/** Runs a gateway on Kafka and Redis until SIGTERM or SIGINT. */
export async function main(settings: Settings): Promise<void> {
  const context = withLoggerName('gateway', createProcessContext(settings));
  const http = await readHttpOptions(settings, context);
  const plugins = await loadPlugins(settings.get('plugin'));
  const backend = openClusterBackend(['reports', 'commands', 'requests', 'results'], settings, context);
  const gateway = gatewayWithMetrics({ ...backend, ...http, plugins }, new Metrics(), context);
  await gateway.run().finally(() => closeBackend(backend));
}

await runIfEntryPoint(import.meta.url, gatewayCommand, main);
