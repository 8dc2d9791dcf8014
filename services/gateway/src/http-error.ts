import { describeIssues } from '@berth/contracts';
import type { z } from 'zod';

/** A refusal to serve, in words for the caller. */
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

export function parseQuery<Schema extends z.ZodType>(schema: Schema, query: unknown): z.output<Schema> {
  const parsed = schema.safeParse(query);
  if (!parsed.success) throw new HttpError(400, 'invalid', describeIssues(parsed.error).message);
  return parsed.data;
}

/** Each list or object takes some 60 bytes once parsed, so a body of nothing else would take 500 MB. */
const MOST_OPENINGS = 1_000_000;
const [LIST_OPENING, OBJECT_OPENING] = Buffer.from('[{');

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function parseBody(body: Buffer | undefined, expected: string): unknown {
  if (body && openingsIn(body) > MOST_OPENINGS)
    throw new HttpError(413, 'too-large', `a body may have up to ${MOST_OPENINGS} of the brackets [ and {`);
  try {
    return JSON.parse(utf8.decode(body));
  } catch (error) {
    throw new HttpError(400, 'invalid', `the body must be ${expected}, in JSON: ${(error as Error).message}`);
  }
}

function openingsIn(body: Buffer): number {
  return body.reduce((count, byte) => count + Number(byte === LIST_OPENING || byte === OBJECT_OPENING), 0);
}
