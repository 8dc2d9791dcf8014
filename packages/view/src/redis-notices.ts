import type { Logger } from 'pino';
import { z } from 'zod';
import { createClient, type RedisServer } from './redis-client.ts';
import type { Listener } from './watchers.ts';

/** A subscriber sends nothing, so without pings it would never learn that its server has hung or gone. */
const PING_EVERY_MS = 5000;

const notice = z.array(z.string());

export function encodeNotice(hosts: readonly string[] | undefined): string {
  return JSON.stringify(hosts ?? null);
}

/** Anything but a list of hosts means that any row may have changed. */
function decodeNotice(text: string): string[] | undefined {
  try {
    return notice.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Follows the channel on a connection of its own, until the returned function is called. */
export function subscribe(
  server: RedisServer,
  channel: string,
  listener: Listener,
  logger: Logger,
): () => void {
  const client = createClient(server);
  const report = (error: Error): void => logger.debug({ cause: error.message }, 'no notices from Redis');
  const renew = (error: Error): void => {
    report(error);
    if (client.status === 'ready') client.disconnect(true);
  };
  client.on('error', report);
  client.on('message', (_channel: string, text: string) => listener(decodeNotice(text)));
  // Redis keeps no notices, so any that were published before this subscription are lost.
  client.on('ready', () => client.subscribe(channel).then(() => listener(undefined), renew));
  client.connect().catch(report);
  const pings = setInterval(() => client.ping().catch(report), PING_EVERY_MS);
  return () => {
    clearInterval(pings);
    client.disconnect();
  };
}
