import { setMaxListeners } from 'node:events';
import type { RequestListener, Server } from 'node:http';
import { quote, stringifyJson } from '@berth/api';
import type { Context } from '@berth/base';
import {
  AccessDenied,
  API_TIMEOUTS,
  type Authenticator,
  createHttpServer,
  type PortSecurity,
} from '@berth/base/service';
import { NoAnswer } from '@berth/client';
import { PluginError } from '@berth/engine';
import { ViewUnavailable } from '@berth/transport';
import { fastifySwagger } from '@fastify/swagger';
import { type FastifyError, type FastifyInstance, type FastifyReply, fastify } from 'fastify';
import type { z } from 'zod';
import { guardRoutes } from '../access/route-guard.ts';
import { SWAGGER_OPTIONS } from '../api-docs/openapi.ts';
import { HttpError, parseOr400, unavailable } from './http-error.ts';
import { trackRequestLifetimes } from './request-lifetime.ts';

/** A name has up to 255 characters, a character up to four bytes, and a percent-encoded byte three characters. */
const MAX_ENCODED_NAME_LENGTH = 255 * 4 * 3;

/** Creates a server without routes. Each route reads its own body. Errors are sent as `{error: {code, message}}`. */
export async function createServer(
  security: PortSecurity,
  authenticator: Authenticator,
  context: Context,
): Promise<FastifyInstance> {
  const sendError = (error: Error, _request: unknown, reply: FastifyReply): void => {
    const httpError = httpErrorOf(error);
    if (httpError.status === 500) context.logger.error({ stack: error.stack }, 'a request failed');
    if (error instanceof AccessDenied) reply.headers(error.headers);
    reply.code(httpError.status).send(httpError.body);
  };
  const server = fastify({
    // Fastify's own HTTPS opens a second server for `localhost`, whose certificate could not be renewed.
    ...(security.certificate?.current && {
      serverFactory: (listener: RequestListener): Server => createHttpServer(security, listener, API_TIMEOUTS),
    }),
    ...API_TIMEOUTS,
    routerOptions: { maxParamLength: MAX_ENCODED_NAME_LENGTH },
    frameworkErrors: sendError,
    return503OnClosing: false,
  });
  // Every waiting request adds a listener to the stop signal.
  setMaxListeners(0, context.signal);
  server.setErrorHandler(sendError);
  server.setReplySerializer((payload) => stringifyJson(payload));
  server.setNotFoundHandler(({ method, url }) => {
    throw new HttpError(404, 'not-found', `there is no route ${quote(`${method} ${url}`)}; try GET /v1/providers`);
  });
  server.addContentTypeParser('*', (_request, _body, done) => done(null));
  server.setValidatorCompiler<z.ZodType>(({ schema }) => (query) => ({ value: parseOr400(schema, query) }));
  guardRoutes(server, authenticator);
  trackRequestLifetimes(server, authenticator);
  // Without a content type, every body reaches the catch-all parser above, however the caller labelled it.
  server.addHook('onRequest', async ({ raw }) => {
    delete raw.headers['content-type'];
  });
  // Otherwise a connection that was busy at shutdown would be kept alive, and keep the server from closing.
  server.addHook('onSend', async (_request, reply) => {
    if (context.signal.aborted) reply.header('connection', 'close');
  });
  await server.register(fastifySwagger, SWAGGER_OPTIONS);
  return server;
}

export function httpErrorOf(error: Error): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof AccessDenied) return new HttpError(error.status, error.code, error.message);
  if (error instanceof ViewUnavailable) return unavailable(error.message);
  if (error instanceof PluginError) return new HttpError(500, 'plugin-error', error.message);
  if (error instanceof NoAnswer) return new HttpError(error.code === 'timeout' ? 504 : 503, error.code, error.message);
  const { statusCode = 500 } = error as FastifyError;
  if (statusCode < 500) return new HttpError(statusCode, 'invalid', error.message);
  return new HttpError(500, 'internal', 'the gateway failed; its log says why');
}
