import type { FastifyReply } from 'fastify';

/** Aborts when nobody is left to take the reply. */
export function disconnection({ raw }: FastifyReply): AbortSignal {
  if (raw.destroyed) return AbortSignal.abort();
  const controller = new AbortController();
  raw.once('close', () => controller.abort());
  return controller.signal;
}
