import { errorDocument, parseJson } from '@berth/api';
import { type BerthError, NoAnswer, Rejected } from '../calls/errors.ts';
import type { GatewayAddress } from '../transport/transport.ts';
import { fetchTrusting } from './trusted-fetch.ts';

/** With these error codes no connection was made, so nothing was sent. */
const CONNECT_ERRORS = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];
/** These codes come from the TLS handshake, so nothing was sent either. */
const TLS_ADVICE: ReadonlyArray<readonly [code: RegExp, advice: string]> = [
  [/ALTNAME_INVALID/, 'its certificate is for another name or address'],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)/, 'its certificate is not valid at this time'],
  [
    /CERT|^UNABLE_TO_VERIFY/,
    "its certificate is not trusted; name its authority in BERTH_CA_FILE, or in the client's ca",
  ],
  [/^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)/, "it doesn't speak HTTPS"],
];
const DOWN_ADVICE = 'berth up or berth gateway is probably not running there';
const CLOSED_ADVICE = 'it closed the connection, as a gateway does when it stops, or expects https://';

export interface HttpResponse {
  readonly status: number;
  /** Undefined if the body is not JSON. */
  readonly body: unknown;
}

/** Makes HTTP calls to one gateway, and turns each failure into a `BerthError`. A call with a body is a POST. */
export class GatewayConnection {
  readonly #address: GatewayAddress;
  readonly origin: string;

  constructor(address: GatewayAddress) {
    this.#address = address;
    this.origin = new URL(address.url).origin;
  }

  async json<Body>(path: string, signal: AbortSignal, body?: string): Promise<Body> {
    const response = await this.call(path, signal, body);
    if (response.status !== 200 || response.body === undefined) throw this.errorOf(response);
    return response.body as Body;
  }

  async call(path: string, signal: AbortSignal, body?: string): Promise<HttpResponse> {
    return readResponse(await this.#fetch(path, signal, body), signal);
  }

  /** Resolves to the body's chunks once the response headers have arrived. */
  async streamText(path: string, signal: AbortSignal, lastEventId?: string): Promise<AsyncIterable<string>> {
    const response = await this.#fetch(path, signal, undefined, lastEventId);
    if (!response.ok || !response.body) throw this.errorOf(await readResponse(response, signal));
    return this.#chunks(response.body, signal);
  }

  errorOf({ status, body }: HttpResponse): BerthError {
    const { code = 'invalid', message = 'that is not what a Berth gateway says' } =
      errorDocument.safeParse(body).data?.error ?? {};
    const text = `${this.origin} answered ${status}: ${message}`;
    if (status >= 400 && status < 500) return new Rejected(status, code, text);
    return new NoAnswer(status === 504 ? 'timeout' : 'unavailable', text);
  }

  async #fetch(path: string, signal: AbortSignal, body?: string, lastEventId?: string): Promise<Response> {
    const { url, token, ca } = this.#address;
    try {
      return await (await fetchTrusting(ca))(url.replace(/\/+$/, '') + path, {
        method: body === undefined ? 'GET' : 'POST',
        headers: {
          ...(body !== undefined && { 'content-type': 'application/json' }),
          ...(lastEventId && { 'last-event-id': lastEventId }),
          ...(token && { authorization: `Bearer ${token}` }),
        },
        body,
        signal,
      });
    } catch (error) {
      signal.throwIfAborted();
      const cause = causeOf(error);
      const tlsAdvice = TLS_ADVICE.find(([pattern]) => pattern.test(cause))?.[1];
      const advice = tlsAdvice ?? (cause === 'UND_ERR_SOCKET' ? CLOSED_ADVICE : DOWN_ADVICE);
      throw new NoAnswer('unavailable', `can't reach ${this.origin} (${cause}): ${advice}`, {
        unsent: tlsAdvice !== undefined || CONNECT_ERRORS.includes(cause),
      });
    }
  }

  async *#chunks(body: NonNullable<Response['body']>, signal: AbortSignal): AsyncIterable<string> {
    try {
      yield* body.pipeThrough(new TextDecoderStream());
    } catch (error) {
      signal.throwIfAborted();
      throw new NoAnswer('unavailable', `${this.origin} broke off its answer (${causeOf(error)})`);
    }
  }
}

async function readResponse(response: Response, signal: AbortSignal): Promise<HttpResponse> {
  return {
    status: response.status,
    body: await response
      .text()
      .then(parseJson)
      .catch(() => signal.throwIfAborted()),
  };
}

function causeOf(error: unknown): string {
  const { code, message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
  return code ?? message;
}
