import { describeIssues, parseJson, quote } from '@berth/api';
import type { z } from 'zod';

/** An error that is sent to the caller, with its HTTP status and error code. */
export class HttpError extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }

  get body(): { error: { code: string; message: string } } {
    return { error: { code: this.code, message: this.message } };
  }
}

/** A request names something that does not exist in the cell. */
export class NotFound extends HttpError {
  constructor(kind: 'provider' | 'workload' | 'aggregate' | 'instance', name: string, suffix = '') {
    super(404, `unknown-${kind}`, `there is no ${kind} ${quote(name)}${suffix}`);
  }
}

export function unavailable(message: string): HttpError {
  return new HttpError(503, 'unavailable', message);
}

export function parseOr400<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw new HttpError(400, 'invalid', describeIssues(parsed.error).message);
  return parsed.data;
}

/** Each array or object takes about 60 bytes once parsed, so a body of nothing but brackets would take 500 MB. */
const MAX_OPENING_BRACKETS = 1_000_000;
const [LEFT_BRACKET, LEFT_BRACE] = Buffer.from('[{');

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Parses a JSON body. `expected` describes it in the error message. */
export function parseBody(body: Buffer | undefined, expected: string): unknown {
  if (body && countOpeningBrackets(body) > MAX_OPENING_BRACKETS)
    throw new HttpError(413, 'too-large', `a body may have up to ${MAX_OPENING_BRACKETS} of the brackets [ and {`);
  try {
    return parseJson(utf8.decode(body));
  } catch (error) {
    throw new HttpError(400, 'invalid', `the body must be ${expected}, in JSON: ${(error as Error).message}`);
  }
}

function countOpeningBrackets(body: Buffer): number {
  return body.reduce((count, byte) => count + Number(byte === LEFT_BRACKET || byte === LEFT_BRACE), 0);
}
