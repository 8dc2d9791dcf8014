import { OPERATIONS, type Operation } from './operations.ts';
import { API_VERSION, fieldsOf, schemasUnder } from './schemas.ts';

const SCHEMAS = '#/components/schemas/';

export function openApi(): object {
  const paths: Record<string, object> = {};
  for (const [operationId, operation] of Object.entries(OPERATIONS)) {
    const [method, path] = operation.route.split(' ') as [string, string];
    paths[path] = { ...paths[path], [method.toLowerCase()]: { operationId, ...described(operation) } };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Berth', version: API_VERSION, description: 'The HTTP gateway of one cell.' },
    // A gateway without tokens asks for none.
    security: [{ token: [] }, {}],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: schemasUnder(SCHEMAS, 'draft-2020-12'),
    },
  };
}

function described({ route, summary, query, body, answer, open }: Operation): object {
  const inPath = Array.from(route.matchAll(/\{(\w+)\}/g), ([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const inQuery = (query ? fieldsOf(query) : []).map(([name, { description, ...schema }]) => ({
    name,
    in: 'query',
    description,
    schema,
  }));
  return {
    summary,
    security: open && [],
    parameters: [...inPath, ...inQuery],
    requestBody: body && { required: true, content: jsonOf(body) },
    responses: {
      200: { description: 'The answer.', content: answer.includes('/') ? { [answer]: {} } : jsonOf(answer) },
      default: { description: 'Why there is none.', content: jsonOf('Failure') },
    },
  };
}

function jsonOf(name: string): object {
  return { 'application/json': { schema: { $ref: SCHEMAS + name } } };
}
