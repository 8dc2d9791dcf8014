import type { z } from 'zod';
import { type Command, commandSchemas } from './commands.ts';
import { compileLazily, describeAt, describeIssues, isName, isObject } from './fields.ts';
import { parseJson } from './json.ts';
import { DEAD_LETTER_BYTES, LIMITS } from './limits.ts';
import { type Report, reportSchemas } from './reports.ts';
import { type Request, type RequestOf, requestSchemas } from './requests.ts';
import type { Reason, Subject } from './results.ts';
import { didYouMeanNearest, quote } from './text.ts';
import { INPUT_TOPICS, type InputTopic } from './topics.ts';

interface Messages {
  reports: Report;
  commands: Command;
  requests: Request;
}

/** The identifying fields that can be read from any message, even an invalid one. */
export interface MessageLabel extends Subject {
  readonly id?: string;
  readonly tenant?: string;
  readonly by?: string;
}

export type Parsed<Message> =
  | { readonly ok: true; readonly message: Message }
  | { readonly ok: false; readonly reason: Reason; readonly label: MessageLabel };

const SCHEMAS: Record<InputTopic, Record<string, z.ZodType>> = {
  reports: reportSchemas,
  commands: commandSchemas,
  requests: requestSchemas,
};

const TYPES = new Map(
  INPUT_TOPICS.flatMap((topic) =>
    Object.entries(SCHEMAS[topic]).map(([type, schema]) => [type, { topic, schema: compileLazily(schema) }] as const),
  ),
);

const OPENING_BRACKETS = [...Buffer.from('[{')];
const MAX_OPENING_BRACKETS = 100_000;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** The topic for a message. An unknown type goes to `requests`, where it is answered like any invalid message. */
export function topicOf(message: unknown): InputTopic {
  return (isObject(message) && TYPES.get(message.type as string)?.topic) || 'requests';
}

export function labelOf(message: unknown): MessageLabel {
  if (!isObject(message)) return {};
  const { id, workload, provider, aggregate, tenant, by } = message;
  const label: { -readonly [Key in keyof MessageLabel]: string } = {};
  if (isName(id)) label.id = id;
  if (isName(workload)) label.workload = workload;
  if (isName(provider)) label.provider = provider;
  if (isName(aggregate)) label.aggregate = aggregate;
  if (isName(tenant)) label.tenant = tenant;
  if (isName(by)) label.by = by;
  return label;
}

/** The Kafka key of a message, and of its result. */
export function keyOf({ workload, provider, aggregate }: Subject): string | null {
  return workload ?? provider ?? aggregate ?? null;
}

export function excerptOf(value: Buffer | null): string | null {
  return value === null ? null : value.toString('utf8', 0, DEAD_LETTER_BYTES);
}

export function checkSize(what: string, bytes: number, limit = LIMITS.messageBytes): Reason | undefined {
  if (bytes <= limit) return undefined;
  return { code: 'too-large', message: `${what} takes ${bytes} bytes; the limit is ${limit}` };
}

export function decodeJson(value: Buffer | null): Parsed<unknown> {
  if (value === null) return invalid(undefined, 'the record has no value');
  try {
    return { ok: true, message: parseJson(utf8.decode(value)) };
  } catch (error) {
    return invalid(undefined, `the record is not JSON in UTF-8: ${(error as Error).message}`);
  }
}

/** Reads one record of an input topic. */
export function decodeMessage<T extends InputTopic>(topic: T, value: Buffer | null): Parsed<Messages[T]> {
  const reason = checkSize('the message', value?.length ?? 0);
  if (value && reason) return { ok: false, reason, label: labelOfOversized(value) };
  const decoded = decodeJson(value);
  return decoded.ok ? parseMessage(topic, decoded.message) : decoded;
}

/** The sender should get its answer under its id, unless parsing the message would build millions of objects. */
function labelOfOversized(value: Buffer): MessageLabel {
  let brackets = 0;
  for (const byte of value) if (OPENING_BRACKETS.includes(byte) && ++brackets > MAX_OPENING_BRACKETS) return {};
  const decoded = decodeJson(value);
  return decoded.ok ? labelOf(decoded.message) : {};
}

export function parseMessage<T extends InputTopic>(topic: T, input: unknown): Parsed<Messages[T]> {
  if (!isObject(input)) return invalid(input, 'a message must be one JSON object');
  const { type } = input;
  if (typeof type !== 'string') return invalid(input, 'type: is required, and must be text such as boot');
  const known = TYPES.get(type);
  if (!known) return invalid(input, `type: ${quote(type)} is unknown${didYouMeanNearest(type, TYPES.keys())}`);
  if (known.topic !== topic) return invalid(input, `type: ${type} belongs on ${known.topic}, not on ${topic}`);
  const reason = checkJsonValue(input);
  if (reason) return { ok: false, reason, label: labelOf(input) };
  const parsed = known.schema().safeParse(input);
  if (!parsed.success) return { ok: false, reason: describeIssues(parsed.error), label: labelOf(input) };
  return { ok: true, message: parsed.data as Messages[T] };
}

/**
 * Finds what must be refused before a message is validated or written as JSON. Both recurse, so the depth is limited.
 * JSON would write a number such as 1e999 as null, which removes a setting.
 */
export function checkJsonValue(message: unknown, levels: number = LIMITS.nesting): Reason | undefined {
  const path = findUnwritable(message, levels);
  if (!path) return undefined;
  if (path.length >= levels) return { code: 'too-large', message: `the message nests more than ${levels} levels deep` };
  return { code: 'invalid', message: describeAt(path, 'must be a finite number, below 1.8e308') };
}

function findUnwritable(value: unknown, levels: number): Array<string | number> | undefined {
  if (typeof value !== 'object' || value === null)
    return typeof value === 'number' && !Number.isFinite(value) ? [] : undefined;
  if (levels === 0) return [];
  let index = 0;
  for (const inner of Object.values(value)) {
    const path = findUnwritable(inner, levels - 1);
    if (path) return [Array.isArray(value) ? index : (Object.keys(value)[index] as string), ...path];
    index += 1;
  }
  return undefined;
}

function invalid(input: unknown, message: string): Parsed<never> {
  return { ok: false, reason: { code: 'invalid', message }, label: labelOf(input) };
}

/** A batch's id is cut to this length in its boots' ids, so that those stay valid names. */
const BOOT_ID_PREFIX_LENGTH = 250;

/** The number of boots in a message, or 0 if it is not a batch. The message need not be valid. */
export function countBoots(message: unknown): number {
  return isObject(message) && message.type === 'batch' && Array.isArray(message.boots) ? message.boots.length : 0;
}

/**
 * Parses one boot of a batch as a request of its own. The boot takes the batch's tenant, `by` and `dryRun`. Unless it has an
 * id, it gets one derived from the batch's, so that repeating the batch repeats the boot.
 */
export function parseBatchBoot({ id, tenant, by, dryRun, boots }: RequestOf<'batch'>, index: number): Parsed<Request> {
  const raw = boots[index];
  if (!isObject(raw)) return parseMessage('requests', raw);
  const boot = {
    type: 'boot',
    ...(id !== undefined && { id: `${[...id].slice(0, BOOT_ID_PREFIX_LENGTH).join('')}/${index}` }),
    ...(tenant !== undefined && { tenant }),
    ...raw,
    ...(by !== undefined && { by }),
    ...(dryRun && { dryRun }),
  };
  const error =
    (boot.type !== 'boot' && 'type: a batch holds only boots') ||
    (tenant !== undefined && boot.tenant !== tenant && `tenant: differs from the batch's, ${tenant}`);
  if (error) return { ok: false, reason: { code: 'invalid', message: error }, label: labelOf(boot) };
  return parseMessage('requests', boot);
}
