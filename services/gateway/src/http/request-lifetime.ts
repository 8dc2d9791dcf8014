import type { Authenticator } from '@berth/base/service';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { authorize } from '../access/route-guard.ts';
import { HttpError, unavailable } from './http-error.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** Resolves when the response is complete, or its connection has closed. */
    closed: Promise<void>;
    /** Aborts then too, and when the request's token is revoked or changed. Its reason is the error to respond with. */
    cancelled: AbortSignal;
  }
}

const CLOSED = new HttpError(400, 'invalid', 'the connection has closed');

/** Add this after the route guard, which finds the principal. */
export function trackRequestLifetimes(server: FastifyInstance, authenticator: Authenticator): void {
  server.decorateRequest('closed');
  server.decorateRequest('cancelled');
  server.addHook('onRequest', async (request, reply) => {
    const controller = new AbortController();
    const cancel = (): void => controller.abort(errorAfterChange(request, authenticator));
    const unwatch = request.principal && authenticator.onChange(request.principal, cancel);
    request.cancelled = controller.signal;
    request.closed = closingOf(request, reply).then(() => {
      unwatch?.();
      controller.abort(CLOSED);
    });
  });
}

/** A response that waits behind another on a pipelined connection gets no event when that connection closes. */
function closingOf({ raw: { socket } }: FastifyRequest, { raw }: FastifyReply): Promise<void> {
  return new Promise((resolve) => {
    const onClose = (): void => {
      socket.off('close', onClose);
      resolve();
    };
    raw.once('close', onClose);
    socket.setMaxListeners(0).once('close', onClose);
    if (socket.destroyed) onClose();
  });
}

/** A token that may still use the route may see less than before, so its caller must ask again too. */
function errorAfterChange(request: FastifyRequest, authenticator: Authenticator): unknown {
  try {
    authorize(request, authenticator);
    return unavailable("the token's rights have changed; try again");
  } catch (denial) {
    return denial;
  }
}
