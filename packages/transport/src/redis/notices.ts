import type { Logger } from 'pino';
import { z } from 'zod';
import type { ViewListener } from '../view/view.ts';
import { createClient, type RedisServer } from './connection.ts';

/** A subscriber sends nothing, so without pings it would never notice that its server has hung or gone. */
const PING_EVERY_MS = 5000;

const notice = z.array(z.string());

export function encodeNotice(hosts: readonly string[] | undefined): string {
  return JSON.stringify(hosts ?? null);
}

/** A change notice lists the hosts whose assignments changed. Anything else means that any row may have changed. */
function decodeNotice(text: string): string[] | undefined {
  try {
    return notice.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Subscribes to change notices on a separate connection, until the returned function is called. */
export function subscribe(server: RedisServer, channel: string, listener: ViewListener, logger: Logger): () => void {
  const client = createClient(server);
  const logError = (error: Error): void => logger.debug({ cause: error.message }, 'no notices from Redis');
  const reconnect = (error: Error): void => {
    logError(error);
    if (client.status === 'ready') client.disconnect(true);
  };
  client.on('error', logError);
  client.on('message', (_channel: string, text: string) => listener(decodeNotice(text)));
  // Redis doesn't store published messages, so after each new subscription any row may have changed unnoticed.
  client.on('ready', () => client.subscribe(channel).then(() => listener(undefined), reconnect));
  client.connect().catch(logError);
  const pings = setInterval(() => client.ping().catch(logError), PING_EVERY_MS);
  return () => {
    clearInterval(pings);
    client.disconnect();
  };
}
