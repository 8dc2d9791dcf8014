import type { IncomingHttpHeaders } from 'node:http';
import { FatalError } from '@berth/runtime';
import { Denied } from './denied.ts';
import type { Grant } from './grant.ts';
import { isLoopback, rejectForeign } from './loopback.ts';
import type { Tokens } from './tokens.ts';

/** Guards one HTTP port. Without tokens it must be on loopback, where whoever calls is an operator. */
export class Door {
  readonly #tokens: Tokens | undefined;

  constructor(host: string, tokens: Tokens | undefined) {
    if (!tokens && !isLoopback(host)) {
      throw new FatalError(
        `with no tokens Berth listens only on loopback, not on ${host}; set BERTH_TOKENS_FILE (--tokens-file)`,
      );
    }
    this.#tokens = tokens;
  }

  /** For a health check, which needs no token. */
  admitAnyone(headers: IncomingHttpHeaders): void {
    if (!this.#tokens) rejectForeign(headers);
  }

  admit(headers: IncomingHttpHeaders): Grant {
    this.admitAnyone(headers);
    if (!this.#tokens) return { role: 'operator' };
    const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    if (token === undefined)
      throw new Denied('a token is needed: send "Authorization: Bearer TOKEN", or set BERTH_TOKEN', 401);
    const grant = this.#tokens.grantOf(token);
    if (!grant) throw new Denied('the token is unknown', 401);
    return grant;
  }
}
