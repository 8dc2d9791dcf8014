import type { FastifyInstance } from 'fastify';
import { forAccess } from '../admission.ts';
import { asyncApi } from '../api/asyncapi.ts';
import { openApi } from '../api/openapi.ts';
import { schemaBundle } from '../api/schemas.ts';

const DESCRIPTIONS = { openapi: openApi, asyncapi: asyncApi, schemas: schemaBundle };

/** They are the same for every cell, so they need no token. */
export function routeDescriptions(server: FastifyInstance): void {
  for (const [name, generate] of Object.entries(DESCRIPTIONS)) {
    let text: string | undefined;
    server.get(`/${name}.json`, forAccess('open'), async (_, reply) => {
      text ??= JSON.stringify(generate(), undefined, 2);
      return reply.type('application/json').send(text);
    });
  }
}
