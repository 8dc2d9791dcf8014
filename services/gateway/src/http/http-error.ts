import { describeIssues, quote } from '@berth/api';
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
  constructor(kind: 'provider' | 'workload' | 'aggregate' | 'tenant' | 'instance', name: string, suffix = '') {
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
