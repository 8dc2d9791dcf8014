import type { IncomingHttpHeaders } from 'node:http';
import { type Context, FatalError } from '@berth/base';
import { AccessDenied, Authenticator, isLoopback, type Tokens } from '@berth/base/service';
import { Keystone, type KeystoneOptions } from './keystone.ts';
import type { Caller, OpenStackUser } from './rules.ts';

export interface AccessOptions {
  readonly host: string;
  readonly tokens?: Tokens;
  readonly keystone?: KeystoneOptions;
}

/** Takes Berth's tokens and Keystone's. With neither, the port must be on loopback, and every caller is believed. */
export class PlacementAuthenticator {
  /** The `WWW-Authenticate` header of a 401. */
  readonly challenge: string;
  readonly #tokens: Tokens | undefined;
  readonly #keystone: Keystone | undefined;
  readonly #loopback: Authenticator | undefined;

  constructor({ host, tokens, keystone }: AccessOptions, context: Context) {
    this.challenge = keystone ? `Keystone uri="${keystone.url}"` : 'Bearer';
    this.#tokens = tokens;
    this.#keystone = keystone && new Keystone(keystone, context);
    if (tokens || keystone) return;
    if (!isLoopback(host))
      throw new FatalError(
        `with no tokens the Placement API listens only on loopback, not on ${host}; ` +
          'set BERTH_KEYSTONE_URL (--keystone-url) or BERTH_TOKENS_FILE (--tokens-file)',
      );
    this.#loopback = new Authenticator(host, undefined);
  }

  /**
   * Checks only `Host`, against DNS rebinding. Placement ignores `Origin`, and that is safe: a page of another origin
   * can't send a token's header without a preflight request, which is never granted.
   */
  allowAnonymous({ host }: IncomingHttpHeaders): void {
    this.#loopback?.allowAnonymous({ host });
  }

  async authenticate(headers: IncomingHttpHeaders): Promise<Caller> {
    this.allowAnonymous(headers);
    const token = headers['x-auth-token'] ?? /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    if (typeof token !== 'string' || token === '') throw new AccessDenied('send a token in X-Auth-Token', 401);
    if (this.#loopback) return userNamedBy(token, headers);
    // Berth's own tokens are never shown to Keystone.
    const caller = this.#tokens?.principalOf(token) ?? (await this.#keystone?.userOf(token));
    if (!caller) throw new AccessDenied('the token is unknown', 401);
    return caller;
  }
}

/** As under Placement's `noauth2`: the token is `USER` or `USER:PROJECT`, and headers give the roles and the scope. */
function userNamedBy(token: string, headers: IncomingHttpHeaders): OpenStackUser {
  const [, name = '', project] = /^([^:]*):?(.*)$/.exec(token) ?? [];
  // Placement's tests reshape as `admin`, which the default rules allow only a service.
  const roles = headers['x-roles']?.toString().split(',') ?? (name === 'admin' ? ['admin', 'service'] : []);
  if (headers['openstack-system-scope']) return { name, project: undefined, roles };
  return { name, project: headers['x-project-id']?.toString() || project || name, roles };
}
