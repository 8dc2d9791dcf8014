// All the work on a body whose time grows with its size. For a large body it runs in a worker thread.
import { randomUUID } from 'node:crypto';
import {
  capacityQuestion,
  checkJsonValue,
  checkSize,
  countBoots,
  type Definition,
  definitionOf,
  isObject,
  jsonBytes,
  parseJson,
  parseMessage,
} from '@berth/api';
import { AccessDenied, type Principal } from '@berth/base/principal';
import { invalidResult, type OutgoingMessage, prepareMessage, splitMessages } from '@berth/client/outgoing';
import { authorizeMessages, authorizeShape, type PriorityCheck } from '../access/messages.ts';
import { HttpError, parseOr400 } from '../http/http-error.ts';
import { type Packed, pack } from './packed.ts';

/** Without this limit, a body of tiny messages could ask for millions of results. */
const MAX_MESSAGES = 100_000;
/** Each array or object takes about 60 bytes once parsed, so a body of nothing but brackets would take 500 MB. */
const MAX_OPENING_BRACKETS = 1_000_000;
const [LEFT_BRACKET, LEFT_BRACE] = Buffer.from('[{');
/** The main thread unpacks one part at a time, and serves other callers in between. */
const PART_MESSAGES = 1000;
/** Finding a longer message invalid could take the cell most of a second, in which it would serve nobody else. */
const MAX_UNCHECKED_CHARACTERS = 128 * 1024;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** The body of `POST /v1/messages`, ready to send once the priority checks have passed. */
interface MessagesBody {
  readonly isList: boolean;
  readonly priorityChecks: ReadonlyArray<Packed<PriorityCheck[]>>;
  readonly parts: ReadonlyArray<Packed<OutgoingMessage[]>>;
}

const PARSERS = { messages: parseMessagesBody, shape: parseShapeBody };

export type BodyKind = keyof typeof PARSERS;
export type ParsedBody<Kind extends BodyKind> = ReturnType<(typeof PARSERS)[Kind]>;

export interface BodyTask {
  readonly kind: BodyKind;
  readonly bytes: Uint8Array;
  readonly principal: Principal;
}

/** An error loses its class between threads, so a refusal is a value. */
export type BodyOutcome =
  { readonly parsed: ParsedBody<BodyKind> } | { readonly refusal: Pick<HttpError, 'status' | 'code' | 'message'> };

export function parseBody({ kind, bytes, principal }: BodyTask): BodyOutcome {
  try {
    return { parsed: PARSERS[kind](bytes, principal) };
  } catch (error) {
    if (!(error instanceof HttpError || error instanceof AccessDenied)) throw error;
    return { refusal: { status: error.status, code: error.code, message: error.message } };
  }
}

function parseMessagesBody(bytes: Uint8Array, principal: Principal): MessagesBody {
  const body = jsonOf(bytes, 'one message or a list of them');
  const messages = Array.isArray(body) ? body : [body];
  if (messages.reduce((sum, message) => sum + 1 + countBoots(message), 0) > MAX_MESSAGES) {
    const limit = `a list may have up to ${MAX_MESSAGES} messages, counting the boots in batches`;
    throw new HttpError(413, 'too-large', limit);
  }
  const checks = authorizeMessages(principal, messages);
  return {
    isList: Array.isArray(body),
    priorityChecks: Array.from({ length: Math.ceil(checks.length / PART_MESSAGES) }, (_, part) =>
      pack(checks.slice(part * PART_MESSAGES, (part + 1) * PART_MESSAGES)),
    ),
    parts: Array.from(splitMessages(messages.map(prepareOrRefuse), PART_MESSAGES), pack),
  };
}

function prepareOrRefuse(message: unknown): OutgoingMessage {
  // `prepareMessage` would copy the message to add its id, which takes seconds for a million fields.
  if (isObject(message) && message.id === undefined) message.id = randomUUID();
  const outgoing = prepareMessage(message, randomUUID);
  if (!outgoing.record || outgoing.record.value.length <= MAX_UNCHECKED_CHARACTERS) return outgoing;
  const parsed = parseMessage(outgoing.record.topic, message);
  return parsed.ok ? outgoing : { result: invalidResult(message, parsed.reason, randomUUID) };
}

/** A shape has the limits of the boot that it stands for. */
function parseShapeBody(bytes: Uint8Array, principal: Principal): Definition {
  const shape = jsonOf(bytes, "a boot's fields, without type and workload");
  const problem = checkJsonValue(shape) ?? checkSize('the shape', jsonBytes(shape));
  if (problem) throw new HttpError(400, problem.code, problem.message);
  return authorizeShape(principal, definitionOf(parseOr400(capacityQuestion, shape)));
}

/** `expected` describes the body in the error message. */
function jsonOf(bytes: Uint8Array, expected: string): unknown {
  let brackets = 0;
  for (let index = 0; index < bytes.length; index++)
    if (bytes[index] === LEFT_BRACKET || bytes[index] === LEFT_BRACE) brackets++;
  if (brackets > MAX_OPENING_BRACKETS)
    throw new HttpError(413, 'too-large', `a body may have up to ${MAX_OPENING_BRACKETS} of the brackets [ and {`);
  try {
    return parseJson(utf8.decode(bytes));
  } catch (error) {
    throw new HttpError(400, 'invalid', `the body must be ${expected}, in JSON: ${(error as Error).message}`);
  }
}
