import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { type Context, FatalError, type Service } from '@berth/runtime';
import { Registry } from 'prom-client';
import type { Settings } from './settings.ts';

/** Runs a service that has no HTTP of its own, with /healthz, /readyz and /metrics beside it if a port is set. */
export async function runWithProbes(
  service: Service,
  settings: Settings,
  context: Context,
  metrics = new Registry(),
): Promise<void> {
  const port = settings.get('port');
  if (port === undefined) return service.run();
  const server = probeServer(service, metrics).listen(port, settings.get('host'));
  await once(server, 'listening').catch((error: Error) => {
    throw new FatalError(`can't serve /healthz: ${error.message}`);
  });
  context.logger.info({ address: server.address() }, 'serving /healthz, /readyz and /metrics');
  await service.run().finally(() => server.close().closeAllConnections());
}

function probeServer(service: Service, metrics: Registry): Server {
  return createServer(async ({ url = '' }, response) => {
    const path = url.replace(/\?.*/, '');
    if (path === '/metrics') {
      response.writeHead(200, { 'content-type': metrics.contentType }).end(await metrics.metrics());
      return;
    }
    const [status, body] = answer(path, service);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
}

function answer(path: string, { ready }: Service): [status: number, body: unknown] {
  if (path === '/healthz') return [200, { status: 'ok' }];
  if (path !== '/readyz')
    return [404, { error: { code: 'not-found', message: 'try /healthz, /readyz or /metrics' } }];
  if (ready) return [200, { status: 'ready' }];
  return [503, { error: { code: 'unavailable', message: 'not ready; the log says what it waits for' } }];
}
