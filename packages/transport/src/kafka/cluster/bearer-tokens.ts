// The sources of the token for SASL OAUTHBEARER. Each library is loaded only by a process that uses it.
import { readFile } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { HandshakeRefused } from './connection.ts';

/** Shorter than the time that a broker has for a response, so that the error names the endpoint. */
const ENDPOINT_TIMEOUT_MS = 4000;
const DEFAULT_LIFETIME_MS = 120_000;

export type TokenSource = () => Promise<string>;

export interface ClientCredentials {
  readonly url: string;
  readonly clientId: string;
  readonly clientSecret: string;
  readonly scope: string | undefined;
}

/** Reads the file at every login, because whoever issues the token keeps replacing it. */
export function tokenFromFile(path: string, label: string): TokenSource {
  return async () => {
    const text = await readFile(path, 'utf8').catch(({ code }: NodeJS.ErrnoException) => {
      // The error's own message would repeat the path, which may be a token given in its place.
      throw new HandshakeRefused(`${label} names a file that can't be read (${code})`);
    });
    if (!/^[!-~]+$/.test(text.trim())) throw new HandshakeRefused(`${label} must name a file that holds one token`);
    return text.trim();
  };
}

/** OAuth's client credentials grant. */
export function tokenFromEndpoint({ url, clientId, clientSecret, scope }: ClientCredentials): TokenSource {
  return cached(async () => {
    const oauth = await import('oauth4webapi');
    const [server, client] = [{ issuer: url, token_endpoint: url }, { client_id: clientId }];
    const login = oauth.ClientSecretBasic(clientSecret);
    // The settings allow http only on loopback.
    const options = { signal: AbortSignal.timeout(ENDPOINT_TIMEOUT_MS), [oauth.allowInsecureRequests]: true };
    let status: number | undefined;
    try {
      const response = await oauth.clientCredentialsGrantRequest(
        server,
        client,
        login,
        scope ? { scope } : {},
        options,
      );
      status = response.status;
      const granted = await oauth.processClientCredentialsResponse(server, client, response);
      return { token: granted.access_token, lifetimeMs: (granted.expires_in ?? 0) * 1000 || DEFAULT_LIFETIME_MS };
    } catch (error) {
      const { origin } = new URL(url);
      const reason = error instanceof oauth.ResponseBodyError ? error.error : status;
      if (status === 400 || status === 401)
        throw new HandshakeRefused(`${origin} refuses the client ${clientId} (${reason})`);
      const { message, cause } = error as Error;
      throw new Error(
        `${origin} failed: ${cause instanceof Error ? cause.message : message}${status ? ` (${status})` : ''}`,
      );
    }
  });
}

/** A token for Amazon MSK, signed with the credentials that the AWS SDK finds by its usual rules. */
export function tokenFromAwsIam(region: string): TokenSource {
  return cached(async () => {
    const { generateAuthToken } = await import('aws-msk-iam-sasl-signer-js');
    const { token, expiryTime } = await generateAuthToken({ region });
    return { token, lifetimeMs: expiryTime - Date.now() };
  });
}

/** All connections share a token for half its lifetime, so none logs in with one that is about to expire. */
function cached(obtain: () => Promise<{ token: string; lifetimeMs: number }>): TokenSource {
  const cache = new LRUCache<'token', string>({
    max: 1,
    async fetchMethod(_key, _stale, { options }) {
      const { token, lifetimeMs } = await obtain();
      options.ttl = Math.max(1, Math.floor(lifetimeMs / 2));
      return token;
    },
  });
  return () => cache.forceFetch('token');
}
