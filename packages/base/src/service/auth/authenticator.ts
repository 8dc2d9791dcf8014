import type { IncomingHttpHeaders } from 'node:http';
import { BlockList, isIPv6 } from 'node:net';
import { FatalError } from '../../runtime/retry.ts';
import { AccessDenied, ANONYMOUS_OPERATOR, type Principal } from './principal.ts';
import type { Tokens } from './tokens.ts';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Authenticates requests on one HTTP port. Without tokens it must be on loopback, and every caller is an operator. */
export class Authenticator {
  readonly #tokens: Tokens | undefined;

  constructor(host: string, tokens: Tokens | undefined) {
    if (!tokens && !isLoopback(host)) {
      throw new FatalError(
        `with no tokens Berth listens only on loopback, not on ${host}; set BERTH_TOKENS_FILE (--tokens-file)`,
      );
    }
    this.#tokens = tokens;
  }

  /** Checks a request that needs no token, such as a health check. */
  allowAnonymous(headers: IncomingHttpHeaders): void {
    if (!this.#tokens) rejectCrossSiteRequest(headers);
  }

  authenticate(headers: IncomingHttpHeaders): Principal {
    this.allowAnonymous(headers);
    if (!this.#tokens) return ANONYMOUS_OPERATOR;
    const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    if (token === undefined)
      throw new AccessDenied('a token is needed: send "Authorization: Bearer TOKEN", or set BERTH_TOKEN', 401);
    const principal = this.#tokens.principalOf(token);
    if (!principal) throw new AccessDenied('the token is unknown', 401);
    return principal;
  }

  /** Calls back when the principal's token is revoked or its rights change, until the returned function is called. */
  onChange(principal: Principal, listener: () => void): () => void {
    const change = this.#tokens?.changeOf(principal);
    change?.addEventListener('abort', listener);
    return () => change?.removeEventListener('abort', listener);
  }
}

export function isLoopback(host: string): boolean {
  return host.toLowerCase() === 'localhost' || LOOPBACK.check(host, isIPv6(host) ? 'ipv6' : 'ipv4');
}

/**
 * Protects a port without tokens from web pages, which can make a browser call a loopback address. Such a request shows
 * a foreign Origin or, after DNS rebinding, a foreign Host. Any port is accepted, so that tunnels work.
 */
function rejectCrossSiteRequest({ host = '', origin }: IncomingHttpHeaders): void {
  const own = URL.parse(`http://${host}`);
  if (!own || !isLoopback(own.hostname.replace(/^\[|\]$/g, ''))) {
    throw new AccessDenied('the Host header must be localhost or a loopback address');
  }
  if (origin !== undefined && origin !== own.origin && origin !== new URL(`https://${host}`).origin) {
    throw new AccessDenied('pages from another origin may not call this gateway');
  }
}
