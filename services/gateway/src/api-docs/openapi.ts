import type { FastifyDynamicSwaggerOptions } from '@fastify/swagger';
import type { FastifySchema } from 'fastify';
import type { z } from 'zod';
import { API_VERSION, jsonSchemaOf, jsonSchemasUnder } from './json-schema.ts';
import type { NAMED_SCHEMAS } from './named-schemas.ts';

const SCHEMAS = '#/components/schemas/';

type SchemaName = keyof typeof NAMED_SCHEMAS;

/** What the OpenAPI document says about one route. */
export interface Operation<Query extends z.ZodObject = z.ZodObject> {
  /** The name that a generated client gives its method. */
  readonly operationId: string;
  readonly summary: string;
  readonly query?: Query;
  readonly body?: SchemaName;
  /** The name of the response's schema, or the media type of a response that has none. */
  readonly response: SchemaName | `${string}/${string}`;
  /** Another media type in which the response can be asked for. */
  readonly alsoAs?: string;
}

export const SWAGGER_OPTIONS: FastifyDynamicSwaggerOptions = {
  openapi: {
    openapi: '3.1.0',
    info: { title: 'Berth', version: API_VERSION, description: 'The HTTP gateway of one cell.' },
    // The empty alternative covers a gateway that runs without tokens.
    security: [{ token: [] }, {}],
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  },
  // The named schemas are added last, so that they are converted only when the document is first requested.
  transformObject(document) {
    const { openapiObject } = document as Extract<typeof document, { openapiObject: unknown }>;
    Object.assign(openapiObject.components?.schemas ?? {}, jsonSchemasUnder(SCHEMAS, 'draft-2020-12'));
    // A generated client may take its arguments in this order, so the path's parameters stay ahead of the query's.
    for (const path of Object.values(openapiObject.paths ?? {}))
      (path?.get?.parameters as Array<{ in: string }> | undefined)?.sort((a, b) => a.in.localeCompare(b.in));
    return openapiObject;
  },
};

/** Converts an operation to the JSON Schemas that @fastify/swagger reads. */
export function swaggerSchemaOf(operation: Operation, needsToken: boolean): FastifySchema {
  const { operationId, summary, query, body, response, alsoAs } = operation;
  const content = response.includes('/') ? { [response]: { schema: {} } } : jsonContent(response);
  return {
    operationId,
    summary,
    security: needsToken ? undefined : [],
    querystring: query && jsonSchemaOf(query),
    body: body && { $ref: SCHEMAS + body },
    response: {
      200: { description: 'Success.', content: { ...content, ...(alsoAs && { [alsoAs]: { schema: {} } }) } },
      default: { description: 'An error.', content: jsonContent('Failure') },
    },
  };
}

function jsonContent(name: string): object {
  return { 'application/json': { schema: { $ref: SCHEMAS + name } } };
}
