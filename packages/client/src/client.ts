import type { Result } from '@berth/contracts';

/** A bad message is answered `invalid`. Both methods reject with NoAnswer when a message gets no result at all. */
export interface Client {
  /** Each message takes effect after the one before. Gives their results in order, as they come. */
  send(messages: readonly unknown[]): AsyncIterable<Result>;
  /** The messages arrive together, in this order, and none waits for another. */
  sendTogether(messages: readonly unknown[]): Promise<Result[]>;
}

/** A message got no result. Its text says why, and whether the message may still take effect. */
export class NoAnswer extends Error {
  /** `unavailable`: the cell could not be reached. `timeout`: it took the message, and nobody answered. */
  readonly code: 'unavailable' | 'timeout';

  constructor(code: NoAnswer['code'], message: string) {
    super(message);
    this.code = code;
  }
}

export async function sendAll(client: Client, messages: readonly unknown[]): Promise<Result[]> {
  const results: Result[] = [];
  for await (const result of client.send(messages)) results.push(result);
  return results;
}
