import type { ErrorDocument, Result } from '@berth/contracts';
import { signal } from '@preact/signals';
import { token, tokenRefused } from './token.ts';

const READ_TIMEOUT_MS = 10_000;
/** Longer than the gateway waits for a result, so that its own words for a timeout come first. */
const SEND_TIMEOUT_MS = 120_000;

export class CallFailure extends Error {
  /** Absent when the gateway didn't answer. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

/** Counts this tab's writes, so that whatever is shown can be read again at once. */
export const writes = signal(0);

export async function call(path: string, init: RequestInit): Promise<Response> {
  const shown = token.peek();
  const headers: HeadersInit = shown === null ? {} : { authorization: `Bearer ${shown}` };
  const response = await fetch(path, { ...init, headers, cache: 'no-store' }).catch(noAnswer);
  if (response.ok) return response;
  if (response.status === 401 && shown === token.peek()) tokenRefused.value = true;
  // A proxy in front of the gateway words its errors in its own way.
  const body: Partial<ErrorDocument> | undefined = await response.json().catch(() => undefined);
  throw new CallFailure(body?.error?.message ?? `the answer was HTTP ${response.status}`, response.status);
}

export async function read<Data>(path: string): Promise<Data> {
  return (await call(path, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) })).json().catch(noAnswer);
}

export async function post<Data>(path: string, body: unknown): Promise<Data> {
  const init = { method: 'POST', body: JSON.stringify(body), signal: AbortSignal.timeout(SEND_TIMEOUT_MS) };
  return (await call(path, init)).json().catch(noAnswer);
}

export async function send(messages: readonly object[]): Promise<Result[]> {
  try {
    return await post('v1/messages', messages);
  } finally {
    writes.value++;
  }
}

function noAnswer(): never {
  throw new CallFailure('the gateway does not answer');
}
