// Placement validates with JSON Schema, and its tests match that validator's errors. So zod's are put in the same form.
import { checkJsonValue, truncated } from '@berth/api';
import { z } from 'zod';
import { isUuid } from '../model/uuids.ts';
import { badRequest } from './errors.ts';

const MAX_ISSUES = 3;
const MAX_QUOTED_LENGTH = 300;

/** For a check of its own: the JSON Schema keyword that it stands for, and what is wrong with the value. */
export function violates(keyword: string, message: string): { message: string; params: { keyword: string } } {
  return { message, params: { keyword } };
}

/** Its message is the name of its type, which zod would call a number. */
export const integer = z.int('integer');
export const uuid = z.string().refine(isUuid, violates('format', "is not a 'uuid'"));
export const upperCaseName = z.string().regex(/^[A-Z0-9_]+$/);
export const providerName = z.string().min(1).max(200);
export const customName = z
  .string()
  .max(255)
  .regex(/^CUSTOM_[A-Z0-9_]+$/);
export const externalId = z.string().min(1).max(255);

export function nonEmpty<Schema extends z.ZodType<object>>(schema: Schema): Schema {
  return schema.refine((value) => Object.keys(value).length > 0, violates('minProperties', 'should be non-empty'));
}

export function parseBody<Schema extends z.ZodType>(body: string, schema: Schema): z.output<Schema> {
  let value: unknown;
  try {
    value = JSON.parse(body, refuseProtoKey);
  } catch (error) {
    throw badRequest(`Malformed JSON: ${(error as Error).message}`);
  }
  const reason = checkJsonValue(value);
  if (reason) throw badRequest(`JSON does not validate: ${reason.message}`);
  return parse(value, schema, 'JSON does not validate');
}

/** zod would drop it from a record, and the rest would then replace an inventory or an allocation. */
function refuseProtoKey(key: string, value: unknown): unknown {
  if (key === '__proto__') throw new Error(`${key} is not a valid key`);
  return value;
}

/** Of a parameter that is repeated, it checks and returns the last value. */
export function parseQuery<Schema extends z.ZodType>(query: URLSearchParams, schema: Schema): z.output<Schema> {
  return parse(Object.fromEntries(query), schema, 'Invalid query string parameters');
}

export function parse<Schema extends z.ZodType>(value: unknown, schema: Schema, heading: string): z.output<Schema> {
  const parsed = schema.safeParse(value, { reportInput: true });
  if (parsed.success) return parsed.data;
  // An error of an object explains those inside it, and an unknown field one that is missing.
  const depthOf = ({ path, code }: z.core.$ZodIssue): number => (code === 'unrecognized_keys' ? -1 : 0) + path.length;
  const issues = parsed.error.issues.toSorted((a, b) => depthOf(a) - depthOf(b)).slice(0, MAX_ISSUES);
  throw badRequest(`${heading}: ${issues.map(describeIssue).join(' ')}`);
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const [keyword, text] = violationOf(issue);
  const path = issue.path.map((step) => `['properties'][${show(step)}]`).join('');
  return `${text}. Failed validating '${keyword}' in schema${path}.`;
}

function violationOf(issue: z.core.$ZodIssue): [keyword: string, text: string] {
  const value = show(issue.input);
  switch (issue.code) {
    case 'invalid_type':
      if (issue.input === undefined) return ['required', `${show(issue.path.at(-1))} is a required property`];
      return [
        'type',
        `${value} is not of type '${issue.message === 'integer' ? issue.message : typeOf(issue.expected)}'`,
      ];
    case 'unrecognized_keys':
      return ['additionalProperties', `Additional properties are not allowed (${show(issue.keys[0])} was unexpected)`];
    case 'invalid_key':
      return ['additionalProperties', `${show(issue.path.at(-1))} does not match any of the regexes`];
    case 'invalid_format':
      return ['pattern', `${value} does not match ${show(issue.pattern?.slice(1, -1))}`];
    case 'too_small':
      if (typeof issue.input === 'number') return ['minimum', `${value} is less than the minimum of ${issue.minimum}`];
      return [issue.origin === 'string' ? 'minLength' : 'minItems', `${value} should be non-empty`];
    case 'too_big':
      if (typeof issue.input !== 'number') return ['maxLength', `${value} is too long`];
      return ['maximum', `${value} is greater than the maximum of ${issue.maximum}`];
    default:
      return [(issue.code === 'custom' && issue.params?.keyword) || 'anyOf', `${value} ${issue.message}`];
  }
}

function typeOf(expected: string): string {
  return expected === 'record' ? 'object' : expected;
}

function show(value: unknown): string {
  return truncated(typeof value === 'string' ? `'${value}'` : String(JSON.stringify(value)), MAX_QUOTED_LENGTH);
}
