import { isIP } from 'node:net';
import type { SecureContext } from 'node:tls';
import { Redis } from 'ioredis';

const TIMEOUT_MS = 2000;
const RECONNECT_STEP_MS = 50;
const LONGEST_RECONNECT_DELAY_MS = 1000;

export interface RedisServer {
  /** It holds any user and password. */
  readonly url: string;
  /** The certificates for a `rediss://` URL. */
  readonly tls?: SecureContext;
  /** How long a command may go unanswered. */
  readonly patienceMs?: number;
}

/**
 * A client, not yet connected, that reconnects for ever but holds no command back: one that can't be sent now, or
 * whose connection breaks, fails. So nothing piles up during an outage, and nothing is sent twice.
 */
export function createClient({ url, tls, patienceMs = TIMEOUT_MS }: RedisServer): Redis {
  const host = new URL(url).hostname.replace(/^\[|\]$/g, '');
  return new Redis(url, {
    ...(tls && { tls: { secureContext: tls, servername: isIP(host) ? undefined : host } }),
    lazyConnect: true,
    retryStrategy: (attempt) => Math.min(attempt * RECONNECT_STEP_MS, LONGEST_RECONNECT_DELAY_MS),
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
    autoResubscribe: false,
    connectTimeout: TIMEOUT_MS,
    commandTimeout: patienceMs,
    // A hung server leaves its connection open; this replaces it.
    socketTimeout: patienceMs,
    disconnectTimeout: 0,
    // Either would make a call wait longer: while Redis loads a dump, and during its maintenance.
    enableReadyCheck: false,
    maintNotifications: 'disabled',
  });
}
