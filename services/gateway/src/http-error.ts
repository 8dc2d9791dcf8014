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

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function parseBody(body: Buffer | undefined, expected: string): unknown {
  try {
    return JSON.parse(utf8.decode(body));
  } catch (error) {
    throw new HttpError(400, 'invalid', `the body must be ${expected}, in JSON: ${(error as Error).message}`);
  }
}
