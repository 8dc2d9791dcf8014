import { z } from 'zod';
import { NAMED_SCHEMAS } from './named-schemas.ts';

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** The `v` field of messages, and the `/v1` prefix of routes. */
export const API_VERSION = '1';

function makePortable({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: JsonSchema }): void {
  // Not every language's regular expressions support Unicode categories.
  for (const part of [jsonSchema, ...(jsonSchema.allOf ?? [])])
    part.pattern &&= part.pattern.replace('\\p{Cc}\\p{Cs}', '\\x00-\\x1f\\x7f-\\x9f');
  // The only codec in use is `stringbool`, and OpenAPI describes a boolean query parameter as a boolean.
  if (zodSchema instanceof z.ZodCodec) jsonSchema.type = 'boolean';
}

/** Describes the input side of each schema, which includes the shorthand forms that callers may send. */
const INPUT_SCHEMA_OPTIONS = { io: 'input', override: makePortable } as const;

/** Converts the named schemas to JSON Schema. `prefix` is the path under which the document holds them. */
export function jsonSchemasUnder(prefix: string, target: 'draft-07' | 'draft-2020-12'): Record<string, JsonSchema> {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(NAMED_SCHEMAS)) registry.add(schema, { id });
  const { schemas } = z.toJSONSchema(registry, { ...INPUT_SCHEMA_OPTIONS, target, uri: (id) => prefix + id });
  return Object.fromEntries(Object.entries(schemas).map(([id, { $id: _, $schema: __, ...schema }]) => [id, schema]));
}

export function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, INPUT_SCHEMA_OPTIONS);
}

/** The document at /schemas.json. */
export function schemaBundle(): object {
  return {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    title: 'Berth',
    description: 'One message, or a list of them. Each type of message, result and document is under $defs.',
    $ref: '#/$defs/Messages',
    $defs: jsonSchemasUnder('#/$defs/', 'draft-2020-12'),
  };
}
