import { hash } from 'node:crypto';
import type { Clock } from '@berth/base';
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

export interface KeystoneOptions {
  /** With or without `/v3`. */
  readonly url: string;
  /** The authorities to trust, as PEM. */
  readonly ca?: string;
}

const answerSchema = z.object({
  token: z.object({
    user: z.object({ id: z.string(), name: z.string().optional() }),
    project: z.object({ id: z.string() }).optional(),
    roles: z.array(z.object({ name: z.string() })).default([]),
    expires_at: z.string().transform(Date.parse).pipe(z.number()),
  }),
});

interface ValidToken {
  readonly user: OpenStackUser;
  readonly trustedUntil: number;
}

/** Validates tokens. Keystone lets a token validate itself, so Berth needs no account of its own. */
export class Keystone {
  readonly #options: KeystoneOptions;
  readonly #clock: Clock;
  /** By a digest of the token. Only valid ones are kept, so that others can't push them out. */
  readonly #valid = new LRUCache<string, ValidToken>({ max: MAX_CACHED_TOKENS });
  readonly #pending = new Map<string, Promise<ValidToken>>();

  constructor(options: KeystoneOptions, clock: Clock) {
    this.#options = options;
    this.#clock = clock;
  }

  async userOf(token: string): Promise<OpenStackUser> {
    const key = hash('sha256', token, 'base64');
    const known = this.#valid.get(key);
    if (known && known.trustedUntil > this.#clock.now()) return known.user;
    if (!this.#pending.has(key)) {
      if (this.#pending.size >= MAX_PENDING) throw new ApiError(503, 'Too many tokens are being validated; try again');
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
    const unavailable = (why: string): ApiError => new ApiError(503, `Keystone can't validate the token: ${why}`);
    const fetch = await fetchTrusting(ca);
    const [status, body] = await fetch(`${url.replace(/(\/v3)?\/*$/, '')}/v3/auth/tokens?nocatalog`, {
      headers: { 'x-auth-token': token, 'x-subject-token': token, accept: 'application/json' },
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
      .then(async (response) => [response.status, await response.json().catch(() => undefined)] as const)
      .catch((error: Error) => {
        throw unavailable(((error.cause ?? error) as Error).message);
      });
    if ([401, 403, 404].includes(status)) throw new AccessDenied('Keystone does not accept the token', 401);
    const answer = answerSchema.safeParse(body);
    if (status !== 200 || !answer.success) throw unavailable(`it answered ${status}, with no valid token document`);
    const { user, project, roles, expires_at } = answer.data.token;
    const now = this.#clock.now();
    if (expires_at <= now) throw new AccessDenied('the token has expired', 401);
    return {
      user: { name: user.name ?? user.id, project: project?.id, roles: roles.map(({ name }) => name) },
      trustedUntil: Math.min(expires_at, now + CACHE_MS),
    };
  }
}
