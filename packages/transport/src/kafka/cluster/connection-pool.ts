import { setMaxListeners } from 'node:events';
import { Notifier, systemClock } from '@berth/base';
import type { Logger } from 'pino';
import type { Api, Request, Response } from '../protocol/apis.ts';
import { Connection, type Credentials } from './connection.ts';

/** One connection to each broker, opened on demand. Requests in one pool never queue behind those in another. */
export class ConnectionPool {
  readonly #logger: Logger;
  readonly #credentials: Credentials;
  readonly #connections = new Map<string, Connection>();
  readonly #closing = new AbortController();
  readonly closed: AbortSignal = this.#closing.signal;
  readonly #owner: AbortSignal | undefined;

  /** The pool also closes when the `owner` signal aborts. */
  constructor(logger: Logger, credentials: Credentials, owner?: AbortSignal) {
    this.#logger = logger;
    this.#credentials = credentials;
    this.#owner = owner;
    setMaxListeners(0, this.closed);
    if (owner?.aborted) this.close();
    else owner?.addEventListener('abort', this.close);
  }

  /** `waitMs` is how long the broker may hold the request on purpose, as in a long poll. */
  async send<Name extends Api>(
    address: string,
    api: Name,
    request: Request<Name>,
    waitMs = 0,
  ): Promise<Response<Name>> {
    this.closed.throwIfAborted();
    return await this.#connectionTo(address).send(api, request, waitMs);
  }

  /** Waits until no broker's quota holds back the pool's requests, or until the pool closes. */
  async untilUnthrottled(): Promise<void> {
    for (const address of this.#connections.keys()) {
      while (this.throttledMs(address) > 0)
        await new Notifier(systemClock).wait(this.closed, this.throttledMs(address));
    }
  }

  throttledMs(address: string): number {
    return (this.#connections.get(address)?.throttledUntil ?? 0) - Date.now();
  }

  disconnect(address: string): void {
    this.#connections.get(address)?.close();
    this.#connections.delete(address);
  }

  readonly close = (): void => {
    this.#owner?.removeEventListener('abort', this.close);
    this.#closing.abort(new Error('the connection to Kafka is closed'));
    for (const address of this.#connections.keys()) this.disconnect(address);
  };

  #connectionTo(address: string): Connection {
    const existing = this.#connections.get(address);
    if (existing?.usable) return existing;
    for (const [other, { usable }] of this.#connections) if (!usable) this.disconnect(other);
    const connection = new Connection(address, this.#credentials, this.#logger);
    this.#connections.set(address, connection);
    return connection;
  }
}
