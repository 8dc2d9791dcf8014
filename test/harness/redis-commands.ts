import { Redis } from 'ioredis';

/** Sends one command as an operator would, on a connection of its own. */
export async function sendToRedis(url: string, command: string, ...values: string[]): Promise<unknown> {
  const client = new Redis(url);
  return client.call(command, values).finally(() => client.disconnect());
}
