import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { Redis, type RedisOptions } from 'ioredis';
import { parseAddress } from '../network/address.ts';
import type { Certificates } from '../network/certificates.ts';

const TIMEOUT_MS = 2000;
const RECONNECT_STEP_MS = 50;
const MAX_RECONNECT_DELAY_MS = 1000;

export interface RedisServer {
  /** The URL includes any user name and password. With `sentinels`, its host is their name for the primary. */
  readonly url: string;
  /** The certificates for a `rediss://` URL. */
  readonly tls?: Certificates;
  readonly sentinels?: {
    readonly addresses: readonly string[];
    readonly username?: string;
    readonly password?: string;
  };
  /** 2 s by default. */
  readonly commandTimeoutMs?: number;
}

export function reconnectDelayMs(attempt: number): number {
  return Math.min(attempt * RECONNECT_STEP_MS, MAX_RECONNECT_DELAY_MS);
}

/** The server's certificate must be valid for the first of the hosts that is a name, or else for its address. */
export function tlsOptions({ tls }: RedisServer, ...hosts: string[]): ConnectionOptions | undefined {
  return (
    tls && {
      get secureContext() {
        return tls.current;
      },
      servername: hosts.find((host) => !isIP(host)),
    }
  );
}

/**
 * Creates a client, not yet connected, that reconnects forever but never queues commands: a command fails if it can't
 * be sent now or its connection breaks. So nothing piles up during an outage, and nothing is sent twice.
 */
export function createClient(
  server: RedisServer,
  options: Pick<RedisOptions, 'retryStrategy' | 'reconnectOnError'>,
): Redis {
  const { url, tls, sentinels, commandTimeoutMs = TIMEOUT_MS } = server;
  const host = new URL(url).hostname.replace(/^\[|\]$/g, '');
  return new Redis(url, {
    ...options,
    tls: sentinels ? tlsOptions(server) : tlsOptions(server, host),
    ...(sentinels && {
      name: host,
      sentinels: sentinels.addresses.map(parseAddress),
      sentinelUsername: sentinels.username,
      sentinelPassword: sentinels.password,
      sentinelTLS: tlsOptions(server),
      enableTLSForSentinelMode: tls !== undefined,
      sentinelCommandTimeout: TIMEOUT_MS,
      sentinelRetryStrategy: reconnectDelayMs,
      // A primary that is cut off from the Sentinels doesn't know that they have replaced it.
      failoverDetector: true,
    }),
    lazyConnect: true,
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
    autoResubscribe: false,
    connectTimeout: TIMEOUT_MS,
    commandTimeout: commandTimeoutMs,
    // A hung server leaves its connection open, so reconnect after this long without data.
    socketTimeout: commandTimeoutMs,
    disconnectTimeout: 0,
    // These would make a call wait longer: the first while Redis loads a dump, the second during its maintenance.
    enableReadyCheck: false,
    maintNotifications: 'disabled',
  });
}
