import { createServer, type RequestListener, type Server, type ServerOptions } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { Context } from '../runtime/context.ts';
import type { Tokens } from './auth/tokens.ts';
import { type KeyPair, pemPaths, readKeyPair } from './certificates.ts';
import type { Settings } from './settings.ts';
import { readTokens } from './tokens-file.ts';
import { type Watched, watchFiles } from './watched-files.ts';

/** A server can't close a connection that is still in its handshake, so this also bounds the time to stop. */
const HANDSHAKE_TIMEOUT_MS = 10_000;

/** Idle connections outlast the 60 s after which load balancers commonly close theirs. */
export const API_TIMEOUTS = { requestTimeout: 60_000, keepAliveTimeout: 72_000 };

/** What protects an HTTP port. */
export interface PortSecurity {
  /** Without tokens, the port must be on loopback. */
  readonly tokens?: Tokens;
  /** With a certificate, the port speaks only HTTPS. */
  readonly certificate?: Watched<KeyPair | undefined>;
}

/** Reads the tokens and the certificate, and keeps both up to date with their files. */
export async function watchPortSecurity(settings: Settings, context: Context): Promise<PortSecurity> {
  const tokensFile = settings.get('tokensFile');
  const file = await watchFiles(tokensFile ? [tokensFile] : [], () => readTokens(settings), context);
  const tokens = file.current;
  file.onChange((next) => next && tokens?.replaceWith(next));
  const names = ['tlsCertFile', 'tlsKeyFile'] as const;
  const certificate = await watchFiles(pemPaths(settings, ...names), () => readKeyPair(settings, ...names), context);
  return { tokens, certificate };
}

/** A renewed certificate is used for new connections. Open ones stay. */
export function createHttpServer(
  { certificate }: PortSecurity,
  listener: RequestListener,
  options: ServerOptions = {},
): Server {
  if (!certificate?.current) return createServer(options, listener);
  const server = createSecureServer(
    { ...options, ...certificate.current, handshakeTimeout: HANDSHAKE_TIMEOUT_MS },
    listener,
  );
  certificate.onChange((renewed) => renewed && server.setSecureContext(renewed));
  return server;
}
