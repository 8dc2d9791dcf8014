import { setMaxListeners } from 'node:events';
import { Denied, type Door } from '@berth/access';
import { NoAnswer } from '@berth/client';
import { quote } from '@berth/contracts';
import { Unknown } from '@berth/insight';
import { PluginError } from '@berth/plugins';
import type { Context } from '@berth/runtime';
import { ViewUnavailable } from '@berth/view';
import { type FastifyError, type FastifyInstance, type FastifyReply, fastify } from 'fastify';
import { guardRoutes } from './admission.ts';
import { HttpError } from './http-error.ts';

const BODY_MB = 16;
/** A name has up to 255 characters, each up to four bytes, each three characters when percent-encoded. */
const LONGEST_ENCODED_NAME = 255 * 4 * 3;
const RECEIVE_TIMEOUT_MS = 60_000;

/** A server without routes. It takes any body as bytes, and words every error as `{error: {code, message}}`. */
export function createServer(door: Door, { logger, signal }: Context): FastifyInstance {
  const fail = (error: Error, _request: unknown, reply: FastifyReply): void => {
    const refusal = httpErrorOf(error);
    if (refusal.status === 500) logger.error({ stack: error.stack }, 'a request failed');
    // Fastify would hang up on a body that is too large, and a caller who is still sending would miss the answer.
    reply.removeHeader('connection');
    if (error instanceof Denied) reply.headers(error.headers);
    reply.code(refusal.status).send(refusal.body);
  };
  const server = fastify({
    bodyLimit: BODY_MB * 1024 * 1024,
    requestTimeout: RECEIVE_TIMEOUT_MS,
    routerOptions: { maxParamLength: LONGEST_ENCODED_NAME },
    frameworkErrors: fail,
    return503OnClosing: false,
  });
  // Every waiting request listens for the stop.
  setMaxListeners(0, signal);
  server.setErrorHandler(fail);
  server.setNotFoundHandler(({ method, url }) => {
    throw new HttpError(
      404,
      'not-found',
      `there is no route ${quote(`${method} ${url}`)}; try GET /v1/providers`,
    );
  });
  server.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  guardRoutes(server, door);
  server.addHook('onRequest', async ({ raw }) => {
    delete raw.headers['content-type'];
  });
  // Otherwise a connection that was busy at the stop would be kept alive, and the server with it.
  server.addHook('onSend', async (_request, reply) => {
    if (signal.aborted) reply.header('connection', 'close');
  });
  return server;
}

export function httpErrorOf(error: Error): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof Denied) return new HttpError(error.status, error.code, error.message);
  if (error instanceof ViewUnavailable) return new HttpError(503, 'unavailable', error.message);
  if (error instanceof Unknown) return new HttpError(404, error.code, error.message);
  if (error instanceof PluginError) return new HttpError(500, 'plugin-error', error.message);
  if (error instanceof NoAnswer)
    return new HttpError(error.code === 'timeout' ? 504 : 503, error.code, error.message);
  const { statusCode = 500 } = error as FastifyError;
  if (statusCode === 413) return new HttpError(413, 'too-large', `a body may have up to ${BODY_MB} MB`);
  if (statusCode < 500) return new HttpError(statusCode, 'invalid', error.message);
  return new HttpError(500, 'internal', 'the gateway failed; its log says why');
}
