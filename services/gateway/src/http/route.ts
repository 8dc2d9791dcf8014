import { Readable } from 'node:stream';
import type { FastifyInstance, FastifyReply, FastifyRequest, FastifySchema } from 'fastify';
import type { z } from 'zod';
import type { RouteAccess } from '../access/route-guard.ts';
import { type Operation, swaggerSchemaOf } from '../api-docs/openapi.ts';

const STALLED_RESPONSE_MS = 60_000;

type RouteTypes<Query> = {
  Params: Record<'name' | 'file', string>;
  Querystring: z.output<Query>;
};

interface Route<Query extends z.ZodObject> extends Operation<Query> {
  readonly access: RouteAccess;
  readonly exposeHeadRoute?: boolean;
  /** The query has been parsed with `query`. The body is unread: `body` only documents it. */
  handler(request: FastifyRequest<RouteTypes<Query>>, reply: FastifyReply): unknown;
}

/** Adds a route, such as `GET /v1/status`, to the server and to its OpenAPI document. */
export function addRoute<Query extends z.ZodObject>(
  server: FastifyInstance,
  methodAndUrl: `${'GET' | 'POST'} /${string}`,
  route: Route<Query>,
): void {
  const [method, url] = methodAndUrl.split(' ') as [string, string];
  const { access, query, exposeHeadRoute, handler } = route;
  const swaggerTransform = (): { url: string; schema: FastifySchema } => ({
    url,
    schema: swaggerSchemaOf(route, access !== 'open'),
  });
  const schema = query && { querystring: query };
  const config = { access, swaggerTransform };
  server.route<RouteTypes<Query>>({ method, url, schema, config, exposeHeadRoute, handler });
}

/** A long response. It is dropped if its caller stops reading, because it holds memory and a share of a limit. */
export function streamOf(chunks: Iterable<string | Buffer>, reply: FastifyReply): Readable {
  reply.raw.setTimeout(STALLED_RESPONSE_MS);
  return Readable.from(chunks, { highWaterMark: 1 });
}
