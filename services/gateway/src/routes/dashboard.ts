import { fastifyStatic } from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { forAccess } from '../admission.ts';

/** The page runs only its own script, calls only its own gateway, and can't turn text into markup. */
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

/** The files hold nothing of the cell's, so they need no token. The page asks for one when a read does. */
export function routeDashboard(server: FastifyInstance, folder: string): void {
  server.register(fastifyStatic, { root: folder, serve: false });
  server.get('/', forAccess('open'), (_, reply) => reply.headers(HEADERS).sendFile('index.html'));
  server.get<{ Params: { file: string } }>(
    '/dashboard/:file(^[a-z]+\\.[a-z]+$)',
    forAccess('open'),
    ({ params }, reply) => reply.headers(HEADERS).sendFile(params.file),
  );
}
