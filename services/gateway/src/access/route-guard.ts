import {
  AccessDenied,
  type Authenticator,
  type Principal,
  type ReadScope,
  requireReadAccess,
} from '@berth/base/service';
import type { FastifyInstance, FastifyRequest } from 'fastify';

/** Who may use a route: anyone (`open`), a token that may read a scope, or a token that may send messages. */
export type RouteAccess = 'open' | ReadScope | 'messages';

declare module 'fastify' {
  interface FastifyContextConfig {
    access?: RouteAccess;
  }
  interface FastifyRequest {
    principal: Principal;
  }
}

/** Checks each request's token before its body is read. A route that declares no access is for operators only. */
export function guardRoutes(server: FastifyInstance, authenticator: Authenticator): void {
  server.decorateRequest('principal');
  server.addHook('onRequest', async (request) => {
    if (request.routeOptions.config.access === 'open') authenticator.allowAnonymous(request.headers);
    else request.principal = authorize(request, authenticator);
  });
}

/** Returns the principal of a request to a route that needs a token, or throws AccessDenied. */
export function authorize(request: FastifyRequest, authenticator: Authenticator): Principal {
  const { access } = request.routeOptions.config;
  const principal = authenticator.authenticate(request.headers);
  if (access === undefined || access === 'open') {
    if (!request.is404 && principal.role !== 'operator') throw new AccessDenied('this route is for operators');
  } else if (access === 'messages') {
    if (principal.role === 'read') throw new AccessDenied('the read role may send nothing');
  } else {
    requireReadAccess(principal, access, (request.params as { name?: string }).name);
  }
  return principal;
}
