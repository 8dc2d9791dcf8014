import type { Result } from '@berth/contracts';

/** A bad message is answered `invalid`. Both methods reject with NoAnswer when a message gets no result at all. */
export interface Client {
  /** Each message takes effect after the one before. Gives their results in order, as they come. */
  send(messages: readonly unknown[]): AsyncIterable<Result>;
  /** The messages arrive together, in this order, and none waits for another. */
  sendTogether(messages: readonly unknown[]): Promise<Result[]>;
}

export async function sendAll(client: Client, messages: readonly unknown[]): Promise<Result[]> {
  const results: Result[] = [];
  for await (const result of client.send(messages)) results.push(result);
  return results;
}
