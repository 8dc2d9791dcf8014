import { describeIssues } from '@berth/api';
import pRetry from 'p-retry';
import { z } from 'zod';

/** The microversion of the Rocky release, which has provider trees and generations on all that is read. */
const OLDEST = 28;
/** The microversion that added consumers' types. Later ones add nothing that is stored. */
export const WITH_TYPES = 38;
const DEFAULT_TIMEOUT_MS = 30_000;
const RETRIES = { retries: 4, minTimeout: 200 };

const versions = z.object({
  versions: z.tuple([z.object({ max_version: z.string().regex(/^1\.\d+$/) })], z.unknown()),
});

export interface PlacementOptions {
  readonly url: string;
  /** The token must be allowed to read every provider and allocation. */
  readonly token: string;
  /** The timeout of one HTTP request. */
  readonly timeoutMs?: number;
}

interface Call {
  readonly method: 'GET' | 'PUT' | 'POST';
  readonly version?: number;
  readonly body?: object;
}

/** Its message is written for the operator. It never quotes a response, which might echo the token. */
export class PlacementError extends Error {}

class TransientError extends PlacementError {}

export class PlacementClient {
  readonly #base: string;
  readonly #token: string;
  readonly #timeoutMs: number;
  #version = OLDEST;

  constructor({ url, token, timeoutMs = DEFAULT_TIMEOUT_MS }: PlacementOptions) {
    const parsed = URL.parse(url);
    if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password || parsed.search) {
      throw new PlacementError("Placement's URL must be http(s)://HOST[:PORT][/PATH], with no user or query");
    }
    // Checked here, because fetch would quote an invalid header, and so the token, in its error.
    if (!/^[!-~]+$/.test(token)) {
      throw new PlacementError('the token is empty, or has spaces or characters that no token has');
    }
    this.#base = `${parsed.origin}${parsed.pathname.replace(/\/+$/, '')}`;
    this.#token = token;
    this.#timeoutMs = timeoutMs;
  }

  /** The minor number of the microversion in use. */
  get version(): number {
    return this.#version;
  }

  async negotiateVersion(): Promise<void> {
    // Sent without a microversion, so that a service that is too old can still report its versions.
    const parsed = versions.safeParse(await this.#fetchJson('/', { method: 'GET' }));
    if (!parsed.success) throw this.#notPlacement();
    const newest = parsed.data.versions[0].max_version;
    this.#version = Math.min(Number(newest.slice('1.'.length)), WITH_TYPES);
    if (this.#version < OLDEST) {
      throw new PlacementError(
        `${this.#base} offers microversions up to ${newest}; Berth needs 1.${OLDEST} (Rocky) or later`,
      );
    }
  }

  async get<Body>(path: string, schema: z.ZodType<Body>): Promise<Body> {
    const body = await this.find(path, schema);
    if (body === undefined) throw this.#notPlacement();
    return body;
  }

  /** Like `get`, but returns undefined on a 404. */
  async find<Body>(path: string, schema: z.ZodType<Body>): Promise<Body | undefined> {
    const body = await this.#fetchJson(path, { method: 'GET', version: this.#version });
    return body === undefined ? undefined : this.parse(path, body, schema);
  }

  /** Returns the answer's body. Every write that is made is refused or harmless if it is repeated. */
  write(method: 'PUT' | 'POST', path: string, body?: object, version = this.#version): Promise<unknown> {
    return this.#fetchJson(path, { method, version, body });
  }

  parse<Body>(path: string, body: unknown, schema: z.ZodType<Body>): Body {
    const parsed = schema.safeParse(body);
    if (parsed.success) return parsed.data;
    throw new PlacementError(`${this.#base}${path} gave an unexpected answer: ${describeIssues(parsed.error).message}`);
  }

  async #fetchJson(path: string, call: Call): Promise<unknown> {
    const text = await pRetry(() => this.#fetchText(`${this.#base}${path}`, call), {
      ...RETRIES,
      shouldRetry: ({ error }) => error instanceof TransientError,
    });
    try {
      return text === undefined || (text === '' && call.method !== 'GET') ? undefined : JSON.parse(text);
    } catch {
      throw this.#notPlacement();
    }
  }

  async #fetchText(url: string, { method, version, body }: Call): Promise<string | undefined> {
    const unreachable = (error: Error): never => {
      throw new TransientError(`no answer from ${url}: ${reasonOf(error)}`);
    };
    const response = await fetch(url, {
      method,
      headers: {
        Accept: 'application/json',
        'X-Auth-Token': this.#token,
        ...(version && { 'OpenStack-API-Version': `placement 1.${version}` }),
        ...(body && { 'Content-Type': 'application/json' }),
      },
      body: JSON.stringify(body),
      // Otherwise fetch would send the token to wherever a redirect points.
      redirect: 'manual',
      signal: AbortSignal.timeout(this.#timeoutMs),
    }).catch(unreachable);
    const text = await response.text().catch(unreachable);
    if (response.status === 404 && method === 'GET') return undefined;
    // Other OpenStack services list their versions under 300, Multiple Choices.
    if (response.ok || response.status === 300) return text;
    throw errorOf(method === 'GET' ? url : `${method} ${url}`, response.status);
  }

  #notPlacement(): PlacementError {
    return new PlacementError(
      `${this.#base} is not a Placement service; "openstack endpoint list --service placement" gives its URL`,
    );
  }
}

function reasonOf({ cause, message }: Error): string {
  return cause instanceof Error ? cause.message || message : message;
}

function errorOf(url: string, status: number): PlacementError {
  const answered = `${url} answered ${status}`;
  if (status === 401) return new PlacementError(`${answered}: the token is wrong or has expired`);
  if (status === 403) return new PlacementError(`${answered}: the token lacks the role for this, such as admin`);
  if (status < 400) return new PlacementError(`${answered}: redirects are not followed, so give the final URL`);
  return status === 429 || status >= 500 ? new TransientError(answered) : new PlacementError(answered);
}
