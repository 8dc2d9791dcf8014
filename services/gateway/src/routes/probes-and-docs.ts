import { answerProbe, type ProbeTarget } from '@berth/base/service';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { asyncApi } from '../api-docs/asyncapi.ts';
import { schemaBundle } from '../api-docs/json-schema.ts';
import { addRoute } from '../http/route.ts';

export function routeProbes(server: FastifyInstance, target: ProbeTarget): void {
  async function handler({ routeOptions }: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
    const { status, headers, body } = await answerProbe(routeOptions.url as string, target);
    return reply.code(status).headers(headers).send(body);
  }
  const health = { access: 'open', response: 'Health', handler } as const;
  addRoute(server, 'GET /healthz', { operationId: 'getHealth', summary: 'Whether the gateway runs.', ...health });
  addRoute(server, 'GET /readyz', {
    operationId: 'getReadiness',
    summary: 'Whether the gateway can take writes, and what keeps the cell from working.',
    ...health,
  });
  addRoute(server, 'GET /readyz/cell', {
    operationId: 'getCellReadiness',
    summary: 'Like /readyz, but it also fails while the cell has a problem.',
    ...health,
  });
  addRoute(server, 'GET /metrics', {
    operationId: 'getMetrics',
    summary: 'Metrics for Prometheus.',
    access: 'metrics',
    response: 'text/plain',
    handler,
  });
}

/** The API documents are the same for every cell, so they need no token. */
export function routeApiDocs(server: FastifyInstance): void {
  const documents = [
    ['openapi', 'getOpenApi', 'This description.', () => server.swagger()],
    ['asyncapi', 'getAsyncApi', 'The topics, in AsyncAPI.', asyncApi],
    ['schemas', 'getSchemas', 'Every message and document, in JSON Schema.', schemaBundle],
  ] as const;
  for (const [name, operationId, summary, generate] of documents) {
    let text: string | undefined;
    addRoute(server, `GET /${name}.json`, {
      operationId,
      summary,
      access: 'open',
      response: 'application/json',
      handler(_, reply) {
        text ??= JSON.stringify(generate(), undefined, 2);
        return reply.type('application/json').send(text);
      },
    });
  }
}
