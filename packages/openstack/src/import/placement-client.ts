import { describeIssues } from '@berth/api';
import pRetry from 'p-retry';
import { z } from 'zod';

/** The microversion of the Rocky release, which has provider trees and generations on all that is read. */
const MICROVERSION = 28;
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

/** Its message is written for the operator. It never quotes a response, which might echo the token. */
export class PlacementError extends Error {}

class TransientError extends PlacementError {}

export class PlacementClient {
  readonly #base: string;
  readonly #token: string;
  readonly #timeoutMs: number;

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

  async checkVersion(): Promise<void> {
    // Sent without a microversion, so that a service that is too old can still report its versions.
    const parsed = versions.safeParse(await this.#fetchJson('/', {}));
    if (!parsed.success) throw this.#notPlacement();
    const newest = parsed.data.versions[0].max_version;
    if (Number(newest.slice('1.'.length)) < MICROVERSION) {
      throw new PlacementError(
        `${this.#base} offers microversions up to ${newest}; the import needs 1.${MICROVERSION} (Rocky) or later`,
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
    const body = await this.#fetchJson(path, { 'OpenStack-API-Version': `placement 1.${MICROVERSION}` });
    if (body === undefined) return undefined;
    const parsed = schema.safeParse(body);
    if (parsed.success) return parsed.data;
    throw new PlacementError(`${this.#base}${path} gave an unexpected answer: ${describeIssues(parsed.error).message}`);
  }

  async #fetchJson(path: string, headers: Record<string, string>): Promise<unknown> {
    const text = await pRetry(() => this.#fetchText(`${this.#base}${path}`, headers), {
      ...RETRIES,
      shouldRetry: ({ error }) => error instanceof TransientError,
    });
    try {
      return text === undefined ? undefined : JSON.parse(text);
    } catch {
      throw this.#notPlacement();
    }
  }

  async #fetchText(url: string, headers: Record<string, string>): Promise<string | undefined> {
    const unreachable = (error: Error): never => {
      throw new TransientError(`no answer from ${url}: ${reasonOf(error)}`);
    };
    const response = await fetch(url, {
      headers: { ...headers, Accept: 'application/json', 'X-Auth-Token': this.#token },
      // Otherwise fetch would send the token to wherever a redirect points.
      redirect: 'manual',
      signal: AbortSignal.timeout(this.#timeoutMs),
    }).catch(unreachable);
    const text = await response.text().catch(unreachable);
    if (response.status === 404) return undefined;
    // Other OpenStack services list their versions under 300, Multiple Choices.
    if (response.ok || response.status === 300) return text;
    throw errorOf(url, response.status);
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
  if (status === 403) return new PlacementError(`${answered}: the token lacks the role to read this, such as admin`);
  if (status < 400) return new PlacementError(`${answered}: redirects are not followed, so give the final URL`);
  return status === 429 || status >= 500 ? new TransientError(answered) : new PlacementError(answered);
}
