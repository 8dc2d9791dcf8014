import { Denied, type Door, type Grant, type Reading, requireReading } from '@berth/access';
import type { FastifyInstance } from 'fastify';

/** Who may use a route: anyone, those whose token allows a reading, or those whose token may send something. */
type Access = 'open' | Reading | 'messages';

declare module 'fastify' {
  interface FastifyContextConfig {
    access?: Access;
  }
  interface FastifyRequest {
    grant: Grant;
  }
}

export function forAccess(access: Access): { config: { access: Access } } {
  return { config: { access } };
}

/** Judges each request before its body is read. A route that states no access is for operators only. */
export function guardRoutes(server: FastifyInstance, door: Door): void {
  server.decorateRequest('grant');
  server.addHook('onRequest', async (request) => {
    const { access } = request.routeOptions.config;
    if (access === 'open') return door.admitAnyone(request.headers);
    const grant = door.admit(request.headers);
    request.grant = grant;
    if (access === undefined) {
      if (!request.is404 && grant.role !== 'operator') throw new Denied('this route is for operators');
    } else if (access === 'messages') {
      if (grant.role === 'read') throw new Denied('the read role may send nothing');
    } else {
      requireReading(grant, access, (request.params as { name?: string }).name);
    }
  });
}
