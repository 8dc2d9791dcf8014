import { z } from 'zod';
import type { Reason } from './results.ts';
import { didYouMeanNearest, formatList, quote } from './text.ts';
import { wholeNumberText } from './value-text.ts';

const NAME = /^[^\p{Cc}\p{Cs}]{1,255}$/u;
const NAME_RULE = 'must be 1 to 255 characters, with no control characters';
const MAX_ISSUES = 3;
/** About 300 years, which keeps every deadline a valid date. */
const MAX_SECONDS = 1e10;
const TYPE_NAMES: Readonly<Record<string, string>> = { boolean: 'true or false', string: 'text', object: 'an object' };

export function isName(value: unknown): value is string {
  return typeof value === 'string' && NAME.test(value);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const name = z.string().regex(NAME, NAME_RULE);
export const resourceClass = z.string().toUpperCase().regex(NAME, NAME_RULE);

/** An error states the field's own range. So make a narrower field with this, and not with `min` or `max` of another. */
export function wholeNumber(min: number, max?: number): z.ZodNumber {
  const rule = `must be ${wholeNumberText(min, max).expected}`;
  if (max !== undefined) return z.int(rule).min(min).max(max);
  return z.int({ error: ({ code }) => (code === 'too_big' ? 'must be a whole number below 2^53' : rule) }).min(min);
}

/** The same for any number. `noun` may name its unit. */
export function numberIn(min: number | 'above 0', max?: number, noun = 'number'): z.ZodNumber {
  const [from, to] = min === 'above 0' ? [min, 'and at most'] : [`from ${min}`, 'to'];
  const any = z.number(`must be a ${noun} ${from}${max === undefined ? '' : ` ${to} ${max}`}`);
  const fromMin = min === 'above 0' ? any.positive() : any.min(min);
  return max === undefined ? fromMin : fromMin.max(max);
}

export const amount = wholeNumber(0);
export const ratio = numberIn('above 0');
export const seconds = numberIn(0, MAX_SECONDS, 'number of seconds');
export const positiveSeconds = numberIn('above 0', MAX_SECONDS, 'number of seconds');

export const time = z.iso.datetime();
export const timeWithOffset = z.iso.datetime({ offset: true, error: 'must be a time such as 2026-01-01T00:00:00Z' });

const lowerCaseName = z.string().toLowerCase().regex(NAME, NAME_RULE);
export const capability = lowerCaseName.regex(/^[^:*]+(:[^:*]+)+$/, 'must be namespace:name, such as storage:ssd');
export const capabilityPattern = lowerCaseName.regex(
  /^[^:*]+(:[^:*]+)*:([^:*]+|\*)$/,
  'must be namespace:name or namespace:*, such as storage:ssd',
);

/** The fields that every message may have. */
export const envelope = {
  v: z.literal(1, 'this release reads only version 1').optional(),
  id: name.optional(),
  by: name.optional().describe("Who sends it, for the history. The gateway replaces it with its token's name."),
};

/** For a message that creates something, and would otherwise change what has that name. */
export const ifNew = z.boolean().optional().describe('With true, it is refused with `conflict` if the name is taken.');

/** For a message that changes something, and would otherwise create it. */
export const ifExists = z
  .boolean()
  .optional()
  .describe('With true, it is refused with `conflict` if the name is not taken.');

/** Options for a check whose failure has the code `too-large`. */
export function tooLarge(message: string): { message: string; params: { tooLarge: true } } {
  return { message, params: { tooLarge: true } };
}

/** A count whose upper bound is one of `LIMITS`, so that passing it has the code `too-large`. */
export function limitedCount(min: number, limit: number): z.ZodNumber {
  const rule = `must be ${wholeNumberText(min, limit).expected}`;
  return z
    .int(rule)
    .min(min)
    .refine((count) => count <= limit || !Number.isSafeInteger(count), tooLarge(rule));
}

/** Zod can't derive JSON Schema from a custom check, so this takes it from an equivalent plain schema. */
export function withJsonSchema<Schema extends z.ZodType>(schema: Schema, plain: () => z.ZodType): Schema {
  schema._zod.processJSONSchema = (...raw) => plain()._zod.processJSONSchema?.(...raw);
  return schema;
}

/** Compiling a schema takes time, and most processes see only a few message types. */
export function compileLazily<Schema extends z.ZodType>(schema: Schema): () => Schema {
  let compiled: Schema | undefined;
  return () => (compiled ??= z.compile(schema));
}

/**
 * Unlike z.array, this stops at the first invalid item. A megabyte holds half a million items, and describing each
 * would take seconds and overflow the stack.
 */
export function list<Item extends z.ZodType>(
  item: Item,
  maxLength = Number.POSITIVE_INFINITY,
): z.ZodType<z.output<Item>[], z.input<Item>[]> {
  const anyList = z.custom<z.input<Item>[]>(Array.isArray, { error: notAListMessage });
  const plain = (): z.ZodType => (Number.isFinite(maxLength) ? z.array(item).max(maxLength) : z.array(item));
  return withJsonSchema(anyList, plain).transform((input, context) => {
    if (input.length > maxLength) {
      context.addIssue({ code: 'custom', ...tooLarge(`has more than ${maxLength} entries`) });
      return z.NEVER;
    }
    const items: z.output<Item>[] = [];
    for (const raw of input) {
      const parsed = item.safeParse(raw);
      if (!parsed.success) return failAt(items.length, parsed.error, context);
      items.push(parsed.data);
    }
    return items;
  });
}

function notAListMessage({ input }: { input?: unknown }): string {
  return input === undefined ? 'is required' : 'must be a list';
}

export function hasItems(items: readonly unknown[]): boolean {
  return items.length > 0;
}

function failAt(step: string | number, { issues }: z.ZodError, context: z.RefinementCtx): never {
  // Without `continue: false`, the message's refinements would still run after an unknown field, on partial data.
  for (const issue of issues) context.addIssue({ ...issue, path: [step, ...issue.path], continue: false });
  return z.NEVER;
}

/** An object that rejects an unknown field and suggests the nearest known one. */
export function object<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `unknown field${didYouMeanNearest(issue.keys[0] ?? '', Object.keys(shape))}`
        : undefined,
  });
}

type Clearable<Shape extends Record<string, z.ZodType>> = {
  [Key in keyof Shape]: z.ZodOptional<z.ZodNullable<Shape[Key]>>;
};

/** The fields of a merge patch: each may be left out, or be null. */
export function clearable<Shape extends Record<string, z.ZodType>>(shape: Shape): Clearable<Shape> {
  const fields = Object.entries(shape).map(([key, field]) => [key, field.nullish()]);
  return Object.fromEntries(fields);
}

/**
 * An object with arbitrary keys. Unlike z.record, it keeps `__proto__` and rejects keys that differ only in case. An
 * input that parsing leaves as it is isn't copied, because V8 is slow to build objects from computed keys.
 */
export function dictionary<Value extends z.ZodType>(
  key: z.ZodType<string, string>,
  value: Value,
): z.ZodType<Record<string, z.output<Value>>, Record<string, z.input<Value>>> {
  const [keys, values] = [compileLazily(key), compileLazily(value)];
  const anyObject = z.custom<Record<string, z.input<Value>>>(isObject, 'must be an object');
  return withJsonSchema(anyObject, () => z.record(key, value)).transform((input, context) => {
    const rawKeys = Object.keys(input);
    const entries: Array<[string, z.output<Value>]> = [];
    let isChanged = false;
    for (const rawKey of rawKeys) {
      const rawValue = input[rawKey];
      const parsedKey = keys().safeParse(rawKey);
      if (!parsedKey.success) return failAt(rawKey, parsedKey.error, context);
      const parsedValue = values().safeParse(rawValue);
      if (!parsedValue.success) return failAt(rawKey, parsedValue.error, context);
      isChanged ||= parsedKey.data !== rawKey || parsedValue.data !== rawValue;
      entries.push([parsedKey.data, parsedValue.data]);
    }
    if (!isChanged) return input as Record<string, z.output<Value>>;
    const duplicate = findDuplicate(entries.map(([parsedKey]) => parsedKey));
    if (duplicate === undefined) return Object.fromEntries(entries);
    const [first, second = ''] = rawKeys.filter((_, index) => entries[index]?.[0] === duplicate);
    context.addIssue({ code: 'custom', path: [second], message: `is given twice, also as ${first}` });
    return z.NEVER;
  });
}

/** Amounts by resource class, with the zeros dropped. */
export const resources = dictionary(resourceClass, amount).transform((amounts) =>
  Object.values(amounts).includes(0)
    ? Object.fromEntries(Object.entries(amounts).filter(([, wanted]) => wanted > 0))
    : amounts,
);
export type Resources = Readonly<Record<string, number>>;

/** Resources by provider. A provider may be named `__proto__`, so iterate over the entries instead of indexing. */
export const allocations = dictionary(name, resources);
export type Allocations = Readonly<Record<string, Resources>>;

export const topology = dictionary(name, name);

export type DeepReadonly<Value> = Value extends object
  ? { readonly [Key in keyof Value]: DeepReadonly<Value[Key]> }
  : Value;

export function findDuplicate<Item>(items: Iterable<Item>): Item | undefined {
  const seen = new Set<Item>();
  for (const item of items) {
    if (seen.has(item)) return item;
    seen.add(item);
  }
  return undefined;
}

/** Describes the first few errors, each with its path. Unknown fields take precedence, as a typo causes the others. */
export function describeIssues({ issues }: z.ZodError): Reason {
  const misspelt = issues.filter((issue) => issue.code === 'unrecognized_keys');
  const shown = (misspelt.length > 0 ? misspelt : issues).slice(0, MAX_ISSUES);
  return {
    code: shown.some((issue) => issue.code === 'custom' && issue.params?.tooLarge) ? 'too-large' : 'invalid',
    message: shown.map(describeIssue).join('; '),
  };
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const path = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
  return describeAt(path, plainMessageOf(issue));
}

/** Zod's own messages speak of JavaScript's types. */
function plainMessageOf(issue: z.core.$ZodIssue): string {
  const { code, message } = issue;
  if (!message.startsWith('Invalid ')) return message;
  if (message.endsWith('received undefined')) return 'is required';
  if (code === 'invalid_value') return `must be ${formatList(issue.values.map(String), 'or', 0)}`;
  if (code === 'invalid_type') return `must be ${TYPE_NAMES[issue.expected] ?? `a ${issue.expected}`}`;
  return message.replace(/^Invalid input: /, '');
}

/** Puts the path of a field before the message, as in "parts[0].count: must be at least 1". */
export function describeAt(path: readonly PropertyKey[], message: string): string {
  const steps = path.map((step, index) => {
    if (typeof step === 'number') return `[${step}]`;
    return `${index > 0 ? '.' : ''}${isName(step) ? step : quote(String(step))}`;
  });
  return steps.length > 0 ? `${steps.join('')}: ${message}` : message;
}
