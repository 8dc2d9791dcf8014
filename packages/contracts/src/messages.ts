import { z } from 'zod';
import { type Command, commandSchemas } from './commands.ts';
import { DEAD_LETTER_BYTES, LIMITS } from './limits.ts';
import { type Report, reportSchemas } from './reports.ts';
import { type Request, requestSchemas } from './requests.ts';
import type { Reason, Subject } from './results.ts';
import { INPUT_TOPICS, type InputTopic } from './topics.ts';
import { describeIssues, isName, isObject } from './values.ts';
import { nearestSuggestion, quote } from './wording.ts';

interface Messages {
  reports: Report;
  commands: Command;
  requests: Request;
}

/** What can be told of any message, valid or not. */
export interface Label extends Subject {
  readonly id?: string;
  readonly tenant?: string;
}

export type Parsed<Message> =
  | { readonly ok: true; readonly message: Message }
  | { readonly ok: false; readonly reason: Reason; readonly label: Label };

const SCHEMAS: Record<InputTopic, Record<string, z.ZodType>> = {
  reports: reportSchemas,
  commands: commandSchemas,
  requests: requestSchemas,
};

const TYPES = new Map(
  INPUT_TOPICS.flatMap((topic) =>
    Object.entries(SCHEMAS[topic]).map(
      ([type, schema]) => [type, { topic, schema: lazily(schema) }] as const,
    ),
  ),
);

/** Compiling takes a moment, and most processes see only a few types. */
function lazily(schema: z.ZodType): () => z.ZodType {
  let compiled: z.ZodType | undefined;
  return () => (compiled ??= z.compile(schema));
}

const OPENINGS = [...Buffer.from('[{')];
const MOST_OPENINGS = 100_000;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Where a message belongs. One of no known type goes to `requests`, where it is answered like any bad message. */
export function topicOf(message: unknown): InputTopic {
  return (isObject(message) && TYPES.get(message.type as string)?.topic) || 'requests';
}

export function labelOf(message: unknown): Label {
  if (!isObject(message)) return {};
  const { id, workload, provider, aggregate, tenant } = message;
  const label: { -readonly [Key in keyof Label]: string } = {};
  if (isName(id)) label.id = id;
  if (isName(workload)) label.workload = workload;
  if (isName(provider)) label.provider = provider;
  if (isName(aggregate)) label.aggregate = aggregate;
  if (isName(tenant)) label.tenant = tenant;
  return label;
}

/** The key of a message's record, or of its result's. */
export function keyOf({ workload, provider, aggregate }: Subject): string | null {
  return workload ?? provider ?? aggregate ?? null;
}

export function excerptOf(value: Buffer | null): string | null {
  return value === null ? null : value.toString('utf8', 0, DEAD_LETTER_BYTES);
}

export function oversized(what: string, bytes: number, limit = LIMITS.messageBytes): Reason | undefined {
  if (bytes <= limit) return undefined;
  return { code: 'too-large', message: `${what} takes ${bytes} bytes; the limit is ${limit}` };
}

export function decodeJson(value: Buffer | null): Parsed<unknown> {
  if (value === null) return invalid(undefined, 'the record has no value');
  try {
    return { ok: true, message: JSON.parse(utf8.decode(value)) };
  } catch (error) {
    return invalid(undefined, `the record is not JSON in UTF-8: ${(error as Error).message}`);
  }
}

/** Reads one record of an input topic. */
export function decodeMessage<T extends InputTopic>(topic: T, value: Buffer | null): Parsed<Messages[T]> {
  const reason = oversized('the message', value?.length ?? 0);
  if (value && reason) return { ok: false, reason, label: labelOfOversized(value) };
  const decoded = decodeJson(value);
  return decoded.ok ? parseMessage(topic, decoded.message) : decoded;
}

/** Its sender should get the answer under its id, but not at the price of building millions of objects. */
function labelOfOversized(value: Buffer): Label {
  let openings = 0;
  for (const byte of value) if (OPENINGS.includes(byte) && ++openings > MOST_OPENINGS) return {};
  const decoded = decodeJson(value);
  return decoded.ok ? labelOf(decoded.message) : {};
}

export function parseMessage<T extends InputTopic>(topic: T, input: unknown): Parsed<Messages[T]> {
  if (!isObject(input)) return invalid(input, 'a message must be one JSON object');
  const { type } = input;
  if (typeof type !== 'string') return invalid(input, 'type: is required, and must be text such as boot');
  const known = TYPES.get(type);
  if (!known)
    return invalid(input, `type: ${quote(type)} is unknown${nearestSuggestion(type, TYPES.keys())}`);
  if (known.topic !== topic)
    return invalid(input, `type: ${type} belongs on ${known.topic}, not on ${topic}`);
  const reason = overnested(input);
  if (reason) return { ok: false, reason, label: labelOf(input) };
  const parsed = known.schema().safeParse(input);
  if (!parsed.success) return { ok: false, reason: describeIssues(parsed.error), label: labelOf(input) };
  return { ok: true, message: parsed.data as Messages[T] };
}

/** Validating and writing JSON both recurse, so depth is checked before either. */
export function overnested(message: unknown, levels: number = LIMITS.nesting): Reason | undefined {
  if (!nestsDeeper(message, levels)) return undefined;
  return { code: 'too-large', message: `the message nests more than ${levels} levels deep` };
}

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => nestsDeeper(inner, levels - 1));
}

function invalid(input: unknown, message: string): Parsed<never> {
  return { ok: false, reason: { code: 'invalid', message }, label: labelOf(input) };
}
