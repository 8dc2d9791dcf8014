import { Socket } from 'node:net';
import KafkajsConnection, { type ConnectionLogger } from 'kafkajs/src/network/connection.js';
import type { Logger } from 'pino';
import { type Api, exchange, type Request, type Response } from './protocol.ts';

const CONNECT_TIMEOUT_MS = 3000;
/** How long a broker may take to answer, beyond any wait that the request asks for. */
export const ANSWER_TIMEOUT_MS = 5000;

/** One socket to one broker, which answers in order. Closing it rejects whatever is in flight, at once. */
export class Connection {
  readonly #address: string;
  readonly #socket = new Socket();
  readonly #wire: KafkajsConnection;
  readonly #connected: Promise<unknown>;

  constructor(address: string, logger: Logger) {
    const colon = address.lastIndexOf(':');
    this.#address = address;
    this.#wire = new KafkajsConnection({
      host: address.slice(0, colon).replace(/^\[|\]$/g, ''),
      port: Number(address.slice(colon + 1)),
      clientId: 'berth',
      logger: debugLogger(logger, address),
      socketFactory: ({ host, port, onConnect }) =>
        this.#socket.connect({ host, port }, onConnect).setNoDelay(),
      connectionTimeout: CONNECT_TIMEOUT_MS,
      // It would poll for timeouts ten times a second, and go on using a socket that had one.
      enforceRequestTimeout: false,
    });
    stopIdleSpinning(this.#wire.requestQueue);
    this.#connected = this.#wire.connect().catch((error: unknown) => {
      this.#socket.destroy();
      throw error;
    });
  }

  get usable(): boolean {
    return !this.#socket.destroyed && !this.#socket.readableEnded;
  }

  async send<Name extends Api>(api: Name, request: Request<Name>, waitMs: number): Promise<Response<Name>> {
    const timeout = setTimeout(() => this.close(`did not answer ${api} in time`), waitMs + ANSWER_TIMEOUT_MS);
    try {
      await this.#connected;
      return (await this.#wire.send(exchange(api, request))) as Response<Name>;
    } finally {
      clearTimeout(timeout);
    }
  }

  close(reason = 'was disconnected'): void {
    this.#socket.destroy(new Error(`${this.#address} ${reason}`));
  }
}

/** kafkajs checks its queue of throttled requests every millisecond, even when that is empty. */
function stopIdleSpinning(queue: KafkajsConnection['requestQueue']): void {
  const schedule = queue.scheduleCheckPendingRequests.bind(queue);
  queue.scheduleCheckPendingRequests = () => {
    if (queue.pending.length > 0) schedule();
  };
}

/** Every failure also reaches a caller, who knows whether it matters. */
function debugLogger(logger: Logger, broker: string): ConnectionLogger {
  const debug = (message: string): void => logger.debug({ broker }, message);
  const trace = (message: string): void => logger.trace({ broker }, message);
  const routed: ConnectionLogger = { error: debug, warn: debug, debug: trace, namespace: () => routed };
  return routed;
}
