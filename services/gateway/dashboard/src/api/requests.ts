import { type ErrorDocument, parseJson, type Result, stringifyJson } from '@berth/api';
import { signal } from '@preact/signals';

const TOKEN_KEY = 'berth.token';
/** Longer than a read waits for the view. */
const READ_TIMEOUT_MS = 30_000;
/** Longer than the gateway's own timeout for a result, so that the user sees the gateway's error message. */
const SEND_TIMEOUT_MS = 120_000;

/** The bearer token. It is stored for this tab only, and never appears in a URL. */
export const token = signal(sessionStorage.getItem(TOKEN_KEY));

/** True once the gateway has answered 401 to the current token, or to a request without one, and after signing out. */
export const tokenRefused = signal(false);

export function setToken(value: string | null): void {
  if (value === null) sessionStorage.removeItem(TOKEN_KEY);
  else sessionStorage.setItem(TOKEN_KEY, value);
  token.value = value;
  tokenRefused.value = value === null;
}

export class ApiError extends Error {
  /** The HTTP status, or undefined if the gateway did not answer. */
  readonly status: number | undefined;
  /** The results so far, if the gateway had begun to send a list of messages. */
  readonly results: readonly Result[] | undefined;

  constructor(message: string, status?: number, results?: readonly Result[]) {
    super(message);
    this.status = status;
    this.results = results;
  }
}

export async function request(path: string, init: RequestInit): Promise<Response> {
  const sentToken = token.peek();
  const headers: HeadersInit = sentToken === null ? {} : { authorization: `Bearer ${sentToken}` };
  const response = await fetch(path, { ...init, headers, cache: 'no-store' }).catch(throwUnreachable);
  if (response.ok) return response;
  if (response.status === 401 && sentToken === token.peek()) tokenRefused.value = true;
  // A proxy in front of the gateway may send an error body in another format.
  const body: Partial<ErrorDocument & { results: Result[] }> | undefined = await response.json().catch(() => undefined);
  throw new ApiError(body?.error?.message ?? `the answer was HTTP ${response.status}`, response.status, body?.results);
}

export async function getJson<Data>(path: string, stop?: AbortSignal, timeoutMs = READ_TIMEOUT_MS): Promise<Data> {
  const signal = AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(stop ? [stop] : [])]);
  return jsonOf(await request(path, { signal }));
}

export async function postJson<Data>(path: string, body: unknown): Promise<Data> {
  const init = { method: 'POST', body: stringifyJson(body), signal: AbortSignal.timeout(SEND_TIMEOUT_MS) };
  return jsonOf(await request(path, init));
}

function jsonOf<Data>(response: Response): Promise<Data> {
  return response
    .text()
    .then(parseJson<Data>)
    .catch(throwUnreachable);
}

function throwUnreachable(): never {
  throw new ApiError('the gateway does not answer');
}
