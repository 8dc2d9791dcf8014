import { setMaxListeners } from 'node:events';
import { FatalError } from '@berth/runtime';
import pRetry from 'p-retry';
import type { Logger } from 'pino';
import { Connection } from './connection.ts';
import type { Credentials } from './credentials.ts';
import type { Api, Request, Response } from './protocol.ts';

/**
 * A transaction that follows closely on another is refused for a millisecond or two, while the broker writes
 * the earlier one's markers. Hence the short first pause.
 */
const RETRY = { retries: 100, minTimeout: 1, factor: 1.5, maxTimeout: 250, maxRetryTime: 4000 };

/** A connection to each broker, made when needed. Work on one channel never queues behind another's. */
export class Channel {
  readonly #logger: Logger;
  readonly #credentials: Credentials;
  readonly #connections = new Map<string, Connection>();
  readonly #closing = new AbortController();
  readonly #owner: AbortSignal | undefined;

  /** It closes when its owner's signal aborts, if not before. */
  constructor(logger: Logger, credentials: Credentials, owner?: AbortSignal) {
    this.#logger = logger;
    this.#credentials = credentials;
    this.#owner = owner;
    setMaxListeners(0, this.closed);
    if (owner?.aborted) this.close();
    else owner?.addEventListener('abort', this.close);
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** `waitMs` is how long the broker may rightly hold the request. */
  async send<Name extends Api>(
    address: string,
    api: Name,
    request: Request<Name>,
    waitMs = 0,
  ): Promise<Response<Name>> {
    this.closed.throwIfAborted();
    return await this.#connectionTo(address).send(api, request, waitMs);
  }

  /** Repeats an attempt for a few seconds, while it fails in a way that may pass. */
  retry<T>(attempt: () => Promise<T>, onFailure: (error: Error) => void): Promise<T> {
    return pRetry(attempt, {
      ...RETRY,
      signal: this.closed,
      shouldRetry: ({ error }) => mayPass(error),
      onFailedAttempt: ({ error }) => onFailure(error),
    });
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
    const present = this.#connections.get(address);
    if (present?.usable) return present;
    for (const [other, { usable }] of this.#connections) if (!usable) this.disconnect(other);
    const connection = new Connection(address, this.#credentials, this.#logger);
    this.#connections.set(address, connection);
    return connection;
  }
}

export function mayPass(error: unknown): boolean {
  if (!(error instanceof Error) || error instanceof FatalError) return false;
  return !('retriable' in error) || error.retriable !== false;
}
