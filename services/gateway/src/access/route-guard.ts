import {
  AccessDenied,
  type Authenticator,
  type Principal,
  type ReadScope,
  requireReadAccess,
} from '@berth/base/service';
import type { FastifyInstance } from 'fastify';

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
    const { access } = request.routeOptions.config;
    if (access === 'open') return authenticator.allowAnonymous(request.headers);
    const principal = authenticator.authenticate(request.headers);
    request.principal = principal;
    if (access === undefined) {
      if (!request.is404 && principal.role !== 'operator') throw new AccessDenied('this route is for operators');
    } else if (access === 'messages') {
      if (principal.role === 'read') throw new AccessDenied('the read role may send nothing');
    } else {
      requireReadAccess(principal, access, (request.params as { name?: string }).name);
    }
  });
}
