import { hash } from 'node:crypto';
import type { Clock, Context } from '@berth/base';
import { AccessDenied } from '@berth/base/principal';
import { fetchTrusting } from '@berth/client/http';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { ApiError } from '../protocol/errors.ts';
import type { OpenStackUser } from './rules.ts';

/** A revoked token works for this long, as with the default of OpenStack's own services. */
const CACHE_MS = 300_000;
const MAX_CACHED_TOKENS = 100_000;
const MAX_PENDING = 256;
const TIMEOUT_MS = 10_000;
const LOG_INTERVAL_MS = 10_000;
/** A web server in front of Keystone would refuse a longer header, which would look like an outage. */
const TOKEN_FORMAT = /^[!-~]{1,8000}$/;

export interface KeystoneOptions {
  /** With or without `/v3`. */
  readonly url: string;
  /** The authorities to trust, as PEM. */
  readonly ca?: string;
}

interface KeystoneContext {
  readonly clock: Pick<Clock, 'now'>;
  readonly logger: Context['logger'];
}

const answerSchema = z.object({
  token: z.object({
    user: z.object({ id: z.string(), name: z.string().optional() }),
    project: z.object({ id: z.string() }).optional(),
    roles: z.array(z.object({ name: z.string() })).default([]),
    application_credential: z.object({ access_rules: z.array(z.unknown()).nullish() }).optional(),
    expires_at: z.string().transform(Date.parse).pipe(z.number()),
  }),
});

/** Keystone's answer for a token of a disabled project. Any other 404 comes from a proxy or a wrong URL. */
const notFoundSchema = z.object({ error: z.object({ code: z.literal(404) }) });

interface ValidToken {
  readonly user: OpenStackUser;
  readonly trustedUntil: number;
}

/** Validates tokens. Keystone lets a token validate itself, so Berth needs no account of its own. */
export class Keystone {
  readonly #options: KeystoneOptions;
  readonly #context: KeystoneContext;
  /** By a digest of the token. Only valid ones are kept, so that others can't push them out. */
  readonly #valid = new LRUCache<string, ValidToken>({ max: MAX_CACHED_TOKENS });
  readonly #pending = new Map<string, Promise<ValidToken>>();
  #loggedAt = Number.NEGATIVE_INFINITY;

  constructor(options: KeystoneOptions, context: KeystoneContext) {
    this.#options = options;
    this.#context = context;
  }

  async userOf(token: string): Promise<OpenStackUser> {
    if (!TOKEN_FORMAT.test(token)) throw notAccepted();
    const key = hash('sha256', token, 'base64');
    const known = this.#valid.get(key);
    if (known && known.trustedUntil > this.#context.clock.now()) return known.user;
    if (!this.#pending.has(key)) {
      // Anyone can send made-up tokens, and those must not lock out a service whose token is due to be checked again.
      if (!known && this.#pending.size >= MAX_PENDING) throw this.#unavailable('too many tokens are waiting for it');
      this.#pending.set(
        key,
        this.#validate(token).finally(() => this.#pending.delete(key)),
      );
    }
    const valid = (await this.#pending.get(key)) as ValidToken;
    this.#valid.set(key, valid);
    return valid.user;
  }

  async #validate(token: string): Promise<ValidToken> {
    const { url, ca } = this.#options;
    const fetch = await fetchTrusting(ca);
    const [status, body] = await fetch(`${url.replace(/(\/v3)?\/*$/, '')}/v3/auth/tokens?nocatalog`, {
      headers: {
        'x-auth-token': token,
        'x-subject-token': token,
        accept: 'application/json',
        // Without it, Keystone calls a token with access rules unknown, and its user would not learn why.
        'openstack-identity-access-rules': '1',
      },
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
      .then(async (response) => [response.status, await response.json().catch(() => undefined)] as const)
      .catch((error: Error) => {
        throw this.#unavailable(((error.cause ?? error) as Error).message);
      });
    if (status === 401 || notFoundSchema.safeParse(body).success) throw notAccepted();
    const answer = answerSchema.safeParse(body);
    if (status !== 200 || !answer.success)
      throw this.#unavailable(`it answered ${status}, with no valid token document`);
    const { user, project, roles, expires_at, application_credential } = answer.data.token;
    const now = this.#context.clock.now();
    if (expires_at <= now) throw new AccessDenied('the token has expired', 401);
    if (application_credential?.access_rules)
      throw new AccessDenied('Berth does not take an application credential that has access rules');
    return {
      user: { name: user.name ?? user.id, project: project?.id, roles: roles.map(({ name }) => name) },
      trustedUntil: Math.min(expires_at, now + CACHE_MS),
    };
  }

  /** The reason goes only to the log, since the caller is not known yet and it may name internal addresses. */
  #unavailable(reason: string): ApiError {
    const { clock, logger } = this.#context;
    if (clock.now() >= this.#loggedAt + LOG_INTERVAL_MS) {
      this.#loggedAt = clock.now();
      logger.warn({ url: this.#options.url, reason }, "Keystone can't validate tokens");
    }
    return new ApiError(503, "Keystone can't validate the token now; Berth's log says why");
  }
}

function notAccepted(): AccessDenied {
  return new AccessDenied('Keystone does not accept the token', 401);
}
