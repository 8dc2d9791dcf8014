import { fastifyStatic } from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { addRoute } from '../http/route.ts';

/** The page may run only its own script and call only its own gateway, and can't turn text into markup. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

const HEADERS = {
  'content-security-policy': CONTENT_SECURITY_POLICY,
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
};

/** The files contain no cell data, so they need no token. The page asks for a token when an API call needs one. */
export function routeDashboard(server: FastifyInstance, folder: string): void {
  server.register(fastifyStatic, { root: folder, serve: false });
  addRoute(server, 'GET /', {
    operationId: 'getDashboard',
    summary: 'The dashboard.',
    access: 'open',
    response: 'text/html',
    handler: (_, reply) => reply.headers(HEADERS).sendFile('index.html'),
  });
  addRoute(server, 'GET /dashboard/:file(^[a-z]+\\.[a-z]+$)', {
    operationId: 'getDashboardFile',
    summary: 'A file of the dashboard.',
    access: 'open',
    response: '*/*',
    handler: ({ params }, reply) => reply.headers(HEADERS).sendFile(params.file),
  });
}
