import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Registry } from 'prom-client';
import type { Context, Service } from '../runtime/context.ts';
import { FatalError } from '../runtime/retry.ts';
import { Authenticator } from './auth/authenticator.ts';
import { AccessDenied, requireReadAccess } from './auth/principal.ts';
import { createHttpServer, watchPortSecurity } from './http-port.ts';
import type { Metrics } from './metrics.ts';
import type { Settings } from './settings.ts';

export interface ProbeTarget {
  readonly registry: Registry;
  /** Returns why the process is not ready, or undefined if it is. */
  readonly whyNotReady: () => Promise<string | undefined>;
  /** What keeps the cell from working although this process is ready. */
  readonly cellProblems?: () => Promise<ReadonlyArray<{ readonly message: string }>>;
}

interface ProbeResponse {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly body: string;
}

/** Answers /healthz, /readyz and /metrics: on the gateway's own port, and on the probe port of the other services. */
export async function answerProbe(
  path: string,
  { registry, whyNotReady, cellProblems }: ProbeTarget,
): Promise<ProbeResponse> {
  switch (path) {
    case '/healthz':
      return jsonResponse(200, { status: 'ok' });
    case '/readyz':
    case '/readyz/cell': {
      const reason = await whyNotReady();
      if (reason) return errorResponse(503, 'unavailable', reason);
      const problems = (await cellProblems?.()) ?? [];
      if (problems.length === 0) return jsonResponse(200, { status: 'ready' });
      // Every gateway has the cell's problems at once. A load balancer that dropped them all would cut off the hosts'
      // heartbeats and the operator's commands, which still work.
      if (path === '/readyz') return jsonResponse(200, { status: 'degraded', problems });
      return errorResponse(503, 'unavailable', problems.map(({ message }) => message).join('. Also, '));
    }
    case '/metrics':
      return { status: 200, headers: { 'content-type': registry.contentType }, body: await registry.metrics() };
    default:
      return errorResponse(404, 'not-found', 'try /healthz, /readyz or /metrics');
  }
}

/** Runs a service that has no HTTP server of its own. If a port is set, it serves the probes there. */
export async function runWithProbes(
  service: Service,
  settings: Settings,
  context: Context,
  metrics: Metrics,
  cellProblems?: ProbeTarget['cellProblems'],
): Promise<void> {
  const port = settings.get('port');
  if (port === undefined) return service.run();
  const host = settings.get('host');
  const security = await watchPortSecurity(settings, context);
  const authenticator = new Authenticator(host, security.tokens);
  const whyNotReady: ProbeTarget['whyNotReady'] = async () =>
    service.ready ? undefined : 'not ready; the log says what it waits for';
  metrics.collectNodeMetrics();

  async function answer({ url = '', headers }: IncomingMessage): Promise<ProbeResponse> {
    const path = url.replace(/\?.*/, '');
    if (path === '/metrics') requireReadAccess(authenticator.authenticate(headers), 'metrics');
    else authenticator.allowAnonymous(headers);
    return answerProbe(path, { registry: metrics.registry, whyNotReady, cellProblems });
  }
  const server = createHttpServer(security, async (request, response) => {
    const { status, headers, body } = await answer(request).catch((error) => failureResponse(error, context));
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(port, host), 'listening').catch((error: Error) => {
    throw new FatalError(`can't serve /healthz: ${error.message}`);
  });
  context.logger.info({ address: server.address() }, 'serving /healthz, /readyz and /metrics');
  await service.run().finally(() => server.close().closeAllConnections());
}

function failureResponse(error: unknown, { logger }: Context): ProbeResponse {
  if (error instanceof AccessDenied) return errorResponse(error.status, error.code, error.message, error.headers);
  logger.error({ err: error }, 'failed on a probe');
  return errorResponse(500, 'internal', 'the log has the cause');
}

function errorResponse(status: number, code: string, message: string, headers = {}): ProbeResponse {
  return jsonResponse(status, { error: { code, message } }, headers);
}

function jsonResponse(status: number, body: object, headers = {}): ProbeResponse {
  return { status, headers: { 'content-type': 'application/json', ...headers }, body: JSON.stringify(body) };
}
