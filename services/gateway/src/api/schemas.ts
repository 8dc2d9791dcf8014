import { z } from 'zod';
import { CATALOGUE } from './catalogue.ts';

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** The `v` of the messages, and the `/v1` of the routes. */
export const API_VERSION = '1';

function makePortable({
  zodSchema,
  jsonSchema,
}: {
  zodSchema: z.core.$ZodType;
  jsonSchema: JsonSchema;
}): void {
  // Not every language's regular expressions know Unicode's categories.
  for (const part of [jsonSchema, ...(jsonSchema.allOf ?? [])])
    part.pattern &&= part.pattern.replace('\\p{Cc}\\p{Cs}', '\\x00-\\x1f\\x7f-\\x9f');
  // The only codec is `stringbool`, and OpenAPI writes a query's booleans as it reads them.
  if (zodSchema instanceof z.ZodCodec) jsonSchema.type = 'boolean';
}

/** What is written on the wire, short forms and all. */
const AS_WRITTEN = { io: 'input', override: makePortable } as const;

/** The catalogue in JSON Schema, for a document that keeps it under `prefix`. */
export function schemasUnder(
  prefix: string,
  target: 'draft-07' | 'draft-2020-12',
): Record<string, JsonSchema> {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(CATALOGUE)) registry.add(schema, { id });
  const { schemas } = z.toJSONSchema(registry, { ...AS_WRITTEN, target, uri: (id) => prefix + id });
  return Object.fromEntries(
    Object.entries(schemas).map(([id, { $id: _, $schema: __, ...schema }]) => [id, schema]),
  );
}

export function fieldsOf(query: z.ZodObject): Array<[name: string, schema: JsonSchema]> {
  return Object.entries(z.toJSONSchema(query, AS_WRITTEN).properties ?? {}) as Array<[string, JsonSchema]>;
}

export function schemaBundle(): object {
  return {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    title: 'Berth',
    description: 'One message, or a list of them. Each type of message, result and document is under $defs.',
    $ref: '#/$defs/Messages',
    $defs: schemasUnder('#/$defs/', 'draft-2020-12'),
  };
}
