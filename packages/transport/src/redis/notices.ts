import type { Logger } from 'pino';
import { z } from 'zod';
import type { ViewListener } from '../view/view.ts';
import type { RedisServer } from './client.ts';
import { PrimaryClient } from './primary-client.ts';

/** On a server without RESP3 a subscriber may send only pings. Without them it would never notice a hung server. */
const PING_EVERY_MS = 5000;

const notice = z.array(z.string());

export function encodeNotice(hosts: readonly string[] | undefined): string {
  return JSON.stringify(hosts ?? null);
}

/** A change notice lists the providers whose usage changed. Anything else means that any row may have changed. */
function decodeNotice(text: string): string[] | undefined {
  try {
    return notice.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Subscribes to change notices on a separate connection, until the returned function is called. */
export function subscribe(server: RedisServer, channel: string, listener: ViewListener, logger: Logger): () => void {
  // Redis doesn't store published messages, so after each new subscription any row may have changed unnoticed.
  const onUsable = (): void =>
    void client.redis.subscribe(channel).then(
      () => listener(undefined),
      ({ message }: Error) => client.reconnect(message),
    );
  // The channel has the same hash tag as the cell's keys, so it leads to the same node of a Redis Cluster.
  const client: PrimaryClient = new PrimaryClient(server, channel, logger, onUsable);
  client.redis.on('message', (_channel: string, text: string) => listener(decodeNotice(text)));
  const pings = setInterval(() => client.redis.ping().catch(() => {}), PING_EVERY_MS);
  return () => {
    clearInterval(pings);
    client.close();
  };
}
