// Serves OpenStack Placement's HTTP API from a cell. The routes are in routes/, and run-route.ts commits their changes.
import { randomUUID } from 'node:crypto';
import { isName, LIMITS } from '@berth/api';
import { type Context, groupBy } from '@berth/base';
import { AccessDenied, API_TIMEOUTS, createHttpServer, type PortSecurity, senderOf } from '@berth/base/service';
import { NoAnswer } from '@berth/client/http';
import { type FastifyInstance, type FastifyReply, type FastifyRequest, fastify } from 'fastify';
import Negotiator from 'negotiator';
import { type AccessOptions, PlacementAuthenticator } from './access/placement-authenticator.ts';
import { authorize, type Caller } from './access/rules.ts';
import { JSON_TYPE, rejectMalformedHttp, sendError, sendJson } from './error-responses.ts';
import { ApiError, badRequest, notFound } from './protocol/errors.ts';
import type { ApiRequest, Reply, Route } from './protocol/route.ts';
import { negotiateVersion, VERSION_HEADER, VERSION_RANGE } from './protocol/versions.ts';
import { ROUTES } from './routes/all-routes.ts';
import { type Cell, runRoute } from './run-route.ts';

export type { KeystoneOptions } from './access/keystone.ts';
export type { Cell } from './run-route.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** These two are set only on the port of the Placement API. */
    microversion: number | undefined;
    caller: Caller | undefined;
  }
}

/** It includes the URL, in which Nova names all the traits of a host, or all the groups of a request. */
const MAX_HEADER_BYTES = 128 * 1024;
const CACHE_HEADERS_SINCE = 15;
const VERSIONS = {
  versions: [{ id: 'v1.0', ...VERSION_RANGE, status: 'CURRENT', links: [{ rel: 'self', href: '' }] }],
};

/** Creates the server, which is not listening yet. It throws if it would be open to other machines without tokens. */
export function createPlacementServer(
  options: AccessOptions & PortSecurity,
  cell: Cell,
  context: Context,
): FastifyInstance {
  const authenticator = new PlacementAuthenticator(options, context);
  const onError = (error: Error, request: FastifyRequest, reply: FastifyReply): void => {
    const apiError = apiErrorOf(error);
    if (apiError.statusCode === 500) context.logger.error({ stack: error.stack, id: request.id }, 'a request failed');
    if (apiError.statusCode === 401) reply.header('www-authenticate', authenticator.challenge);
    sendError(apiError, request, reply);
  };
  const server = fastify({
    serverFactory: (listener) =>
      createHttpServer(options, listener, { ...API_TIMEOUTS, maxHeaderSize: MAX_HEADER_BYTES }),
    bodyLimit: LIMITS.messageBytes,
    genReqId: () => `req-${randomUUID()}`,
    routerOptions: { maxParamLength: 4096 },
    frameworkErrors: onError,
    clientErrorHandler: rejectMalformedHttp,
  });
  server.decorateRequest('microversion').decorateRequest('caller').setErrorHandler(onError);
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'string' }, (_request, body, done) => done(null, body));
  server.addHook('onRequest', async (request, reply) => {
    const { headers, routeOptions } = request;
    reply.header('x-openstack-request-id', request.id);
    if (routeOptions.url === '/') authenticator.allowAnonymous(headers);
    else request.caller = await authenticator.authenticate(headers);
    request.microversion = negotiateVersion(headers[VERSION_HEADER]?.toString());
    reply.headers({ [VERSION_HEADER]: `placement 1.${request.microversion}`, vary: VERSION_HEADER });
    if (Number(headers['content-length']) > 0 && !headers['content-type'])
      throw badRequest('content-type header required when content-length > 0');
  });
  server.setNotFoundHandler(() => {
    throw notFound();
  });

  const send = (request: FastifyRequest, reply: FastifyReply, answer: Reply): FastifyReply => {
    const { body, status = body ? 200 : 204, location, isDated = body !== undefined } = answer;
    if (location) reply.header('location', `${request.protocol}://${request.host}${location}`);
    // The ledger keeps no time of a change, and the present one is never too early.
    if (isDated && (request.microversion as number) >= CACHE_HEADERS_SINCE)
      reply.headers({ 'cache-control': 'no-cache', 'last-modified': new Date(context.clock.now()).toUTCString() });
    return body ? sendJson(reply.code(status), body) : reply.code(status).send();
  };
  server.all('/', (request, reply) => {
    routeFor(request, reply, [{ method: 'GET' }]);
    return send(request, reply, { body: VERSIONS });
  });
  for (const [path, routes] of groupBy(ROUTES, (route) => route.path)) {
    server.all(path, async (request, reply) => {
      const route = routeFor(request, reply, routes);
      const apiRequest = apiRequestOf(request, route);
      const caller = request.caller as Caller;
      authorize(caller, route, apiRequest.query);
      const by = 'role' in caller ? senderOf(caller) : caller.name;
      return send(request, reply, await runRoute(route, apiRequest, isName(by) ? by : undefined, cell, closing(reply)));
    });
  }
  return server;
}

function routeFor<Known extends Pick<Route, 'method'>>(
  { method }: FastifyRequest,
  reply: FastifyReply,
  routes: readonly Known[],
): Known {
  const route = routes.find((each) => each.method === method);
  if (route) return route;
  reply.header('allow', routes.map((each) => each.method).join(', '));
  throw notAllowed(method);
}

function notAllowed(method: string): ApiError {
  return new ApiError(405, `The method ${method} is not allowed for this resource.`);
}

function apiRequestOf(request: FastifyRequest, route: Route): ApiRequest {
  const { method, since = 0, statusBefore, bodilessSince = Number.POSITIVE_INFINITY } = route;
  const version = request.microversion as number;
  if (version < since) throw statusBefore === 405 ? notAllowed(method) : notFound();
  if (method === 'GET' && !new Negotiator(request).mediaType([JSON_TYPE]))
    throw new ApiError(406, `Only ${JSON_TYPE} is provided`);
  const type = request.headers['content-type']?.split(';')[0]?.trim() || 'None';
  if ((method === 'PUT' || method === 'POST') && version < bodilessSince && type.toLowerCase() !== JSON_TYPE)
    throw new ApiError(415, `The media type ${type} is not supported, use ${JSON_TYPE}`);
  const query = new URLSearchParams(/\?(.*)/s.exec(request.url)?.[1]);
  return { version, params: request.params as ApiRequest['params'], query, body: String(request.body ?? '') };
}

/** Aborts when the client has gone, so that a write which is still queued is not sent. */
function closing({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  raw.once('close', () => raw.writableFinished || controller.abort(badRequest('The connection has closed')));
  return controller.signal;
}

function apiErrorOf(error: Error): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof AccessDenied) return new ApiError(error.status, error.message);
  if (error instanceof NoAnswer) return new ApiError(error.code === 'timeout' ? 504 : 503, error.message);
  // The errors of a cell's reads have a `status`, and Fastify's a `statusCode`.
  const { status = 500, statusCode = status } = error as { status?: number; statusCode?: number };
  return new ApiError(statusCode, statusCode === 500 ? 'Berth failed; its log says why' : error.message);
}
