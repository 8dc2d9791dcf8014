import { errorDocument } from '@berth/contracts';
import type { GatewayAddress } from './addresses.ts';
import { type BerthError, NoAnswer, Rejected } from './errors.ts';

/** With these no connection came about, so nothing was sent. */
const UNCONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];

export interface Answer {
  readonly status: number;
  /** Undefined if it is not JSON. */
  readonly body: unknown;
}

/** HTTP to one gateway, with each failure as a typed error. A call with a body is a POST. */
export class GatewayLink {
  readonly #address: GatewayAddress;
  readonly origin: string;

  constructor(address: GatewayAddress) {
    this.#address = address;
    this.origin = new URL(address.url).origin;
  }

  async json<Body>(path: string, signal: AbortSignal, body?: string): Promise<Body> {
    const answer = await this.call(path, signal, body);
    if (answer.status !== 200 || answer.body === undefined) throw this.failureOf(answer);
    return answer.body as Body;
  }

  async call(path: string, signal: AbortSignal, body?: string): Promise<Answer> {
    return answerIn(await this.#fetch(path, signal, body), signal);
  }

  /** Resolves once the gateway has begun to answer. */
  async text(path: string, signal: AbortSignal): Promise<AsyncIterable<string>> {
    const response = await this.#fetch(path, signal);
    if (!response.ok || !response.body) throw this.failureOf(await answerIn(response, signal));
    return this.#chunks(response.body, signal);
  }

  failureOf({ status, body }: Answer): BerthError {
    const { code = 'invalid', message = 'that is not what a Berth gateway says' } =
      errorDocument.safeParse(body).data?.error ?? {};
    const text = `${this.origin} answered ${status}: ${message}`;
    if (status >= 400 && status < 500) return new Rejected(status, code, text);
    return new NoAnswer(status === 504 ? 'timeout' : 'unavailable', text);
  }

  async #fetch(path: string, signal: AbortSignal, body?: string): Promise<Response> {
    const { url, token } = this.#address;
    try {
      return await fetch(url.replace(/\/+$/, '') + path, {
        method: body === undefined ? 'GET' : 'POST',
        headers: {
          ...(body !== undefined && { 'content-type': 'application/json' }),
          ...(token && { authorization: `Bearer ${token}` }),
        },
        body,
        signal,
      });
    } catch (error) {
      signal.throwIfAborted();
      const cause = causeOf(error);
      const advice = 'berth up or berth gateway is probably not running there';
      throw new NoAnswer('unavailable', `can't reach ${this.origin} (${cause}): ${advice}`, {
        unsent: UNCONNECTED.includes(cause),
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

async function answerIn(response: Response, signal: AbortSignal): Promise<Answer> {
  return { status: response.status, body: await response.json().catch(() => signal.throwIfAborted()) };
}

function causeOf(error: unknown): string {
  const { code, message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
  return code ?? message;
}
