import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { type Context, FatalError, type Service } from '@berth/runtime';
import type { Settings } from './settings.ts';

/** Runs a service that has no HTTP of its own, with /healthz and /readyz beside it if a port is set. */
export async function runWithProbes(service: Service, settings: Settings, context: Context): Promise<void> {
  const port = settings.get('port');
  if (port === undefined) return service.run();
  const server = probeServer(service).listen(port, settings.get('host'));
  await once(server, 'listening').catch((error: Error) => {
    throw new FatalError(`can't serve /healthz: ${error.message}`);
  });
  context.logger.info({ address: server.address() }, 'serving /healthz and /readyz');
  await service.run().finally(() => server.close().closeAllConnections());
}

function probeServer(service: Service): Server {
  return createServer(({ url = '' }, response) => {
    const [status, body] = answer(url.replace(/\?.*/, ''), service);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
}

function answer(path: string, { ready }: Service): [status: number, body: unknown] {
  if (path === '/healthz') return [200, { status: 'ok' }];
  if (path !== '/readyz') return [404, { error: { code: 'not-found', message: 'try /healthz or /readyz' } }];
  if (ready) return [200, { status: 'ready' }];
  return [503, { error: { code: 'unavailable', message: 'not ready; the log says what it waits for' } }];
}
