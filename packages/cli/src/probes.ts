import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { Denied, Door, requireReading } from '@berth/access';
import { type Context, FatalError, type Service } from '@berth/runtime';
import type { Registry } from 'prom-client';
import type { Metrics } from './metrics/metrics.ts';
import type { Settings } from './settings.ts';
import { readTokens } from './tokens-file.ts';

type Answer = [status: number, body: string, headers: Record<string, string>];

/** Runs a service that has no HTTP of its own, with /healthz, /readyz and /metrics beside it if a port is set. */
export async function runWithProbes(
  service: Service,
  settings: Settings,
  context: Context,
  { registry }: Metrics,
): Promise<void> {
  const port = settings.get('port');
  if (port === undefined) return service.run();
  const host = settings.get('host');
  const door = new Door(host, await readTokens(settings));
  const server = probeServer(service, registry, door).listen(port, host);
  await once(server, 'listening').catch((error: Error) => {
    throw new FatalError(`can't serve /healthz: ${error.message}`);
  });
  context.logger.info({ address: server.address() }, 'serving /healthz, /readyz and /metrics');
  await service.run().finally(() => server.close().closeAllConnections());
}

function probeServer(service: Service, metrics: Registry, door: Door): Server {
  return createServer(async (request, response) => {
    const [status, body, headers] = await answer(request, service, metrics, door).catch(denial);
    response.writeHead(status, headers).end(body);
  });
}

async function answer(
  { url = '', headers }: IncomingMessage,
  { ready }: Service,
  metrics: Registry,
  door: Door,
): Promise<Answer> {
  const path = url.replace(/\?.*/, '');
  if (path === '/metrics') {
    requireReading(door.admit(headers), 'metrics');
    return [200, await metrics.metrics(), { 'content-type': metrics.contentType }];
  }
  door.admitAnyone(headers);
  if (path === '/healthz') return json(200, { status: 'ok' });
  if (path !== '/readyz')
    return json(404, { error: { code: 'not-found', message: 'try /healthz, /readyz or /metrics' } });
  if (ready) return json(200, { status: 'ready' });
  return json(503, { error: { code: 'unavailable', message: 'not ready; the log says what it waits for' } });
}

function denial(error: unknown): Answer {
  if (!(error instanceof Denied)) throw error;
  const { status, code, message, headers } = error;
  return json(status, { error: { code, message } }, headers);
}

function json(status: number, body: unknown, headers: Record<string, string> = {}): Answer {
  return [status, JSON.stringify(body), { 'content-type': 'application/json', ...headers }];
}
