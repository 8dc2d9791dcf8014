import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls, TLSSocket } from 'node:tls';
import KafkajsConnection, { type ConnectionLogger } from 'kafkajs/src/network/connection.js';
import type { Exchange } from 'kafkajs/src/protocol/requests/index.js';
import type { Logger } from 'pino';
import { type Credentials, HandshakeRefused, type Sasl } from './credentials.ts';
import {
  type Api,
  ERROR,
  exchange,
  hasCode,
  type Request,
  type Response,
  SASL_VERSIONS,
} from './protocol.ts';

const CONNECT_TIMEOUT_MS = 3000;
/** How long a broker may take to answer, beyond any wait that the request asks for. */
export const ANSWER_TIMEOUT_MS = 5000;

const SASL_REFUSALS = [
  ERROR.saslAuthenticationFailed,
  ERROR.unsupportedSaslMechanism,
  ERROR.illegalSaslState,
];

/** kafkajs words every failure during a login alike, a broken connection too. This keeps a broker's real refusal. */
class Wire extends KafkajsConnection {
  refusal: Error | undefined;

  override send(request: Exchange): Promise<unknown> {
    return super.send(request).catch((error: Error) => {
      if (hasCode(error, ...SASL_REFUSALS)) this.refusal = error;
      throw error;
    });
  }
}

/** One socket to one broker, which answers in order. Closing it rejects whatever is in flight, at once. */
export class Connection {
  readonly #address: string;
  readonly #sasl: Sasl | undefined;
  readonly #socket: Socket;
  readonly #wire: Wire;
  readonly #connected: Promise<unknown>;
  #hasAnswered = false;

  constructor(address: string, { tls, sasl }: Credentials, logger: Logger) {
    const colon = address.lastIndexOf(':');
    const host = address.slice(0, colon).replace(/^\[|\]$/g, '');
    const port = Number(address.slice(colon + 1));
    this.#address = address;
    this.#sasl = sasl;
    this.#socket = tls
      ? connectTls({ host, port, secureContext: tls, servername: isIP(host) ? undefined : host })
      : connect({ host, port });
    this.#wire = new Wire({
      host,
      port,
      clientId: 'berth',
      logger: debugLogger(logger, address),
      socketFactory: ({ onConnect }) =>
        this.#socket.once(tls ? 'secureConnect' : 'connect', onConnect).setNoDelay(),
      // kafkajs writes to this object.
      sasl: sasl && { ...sasl },
      connectionTimeout: CONNECT_TIMEOUT_MS,
      // It would poll for timeouts ten times a second, and go on using a socket that had one.
      enforceRequestTimeout: false,
    });
    this.#wire.setVersions(SASL_VERSIONS);
    this.#wire.setSupportAuthenticationProtocol(true);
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
      const response = await this.#wire.send(exchange(api, request));
      this.#hasAnswered = true;
      return response as Response<Name>;
    } catch (error) {
      throw this.#explain(error as Error);
    } finally {
      clearTimeout(timeout);
    }
  }

  close(reason = 'was disconnected'): void {
    this.#socket.destroy(new Error(`${this.#address} ${reason}`));
  }

  #explain(error: Error): Error {
    const [address, socket, { refusal }] = [this.#address, this.#socket, this.#wire];
    if (socket instanceof TLSSocket && socket.authorizationError)
      return new HandshakeRefused(`the certificate of Kafka at ${address} is not trusted: ${error.message}`);
    if (refusal) {
      this.close();
      const login = this.#sasl
        ? `the ${this.#sasl.mechanism} login of ${this.#sasl.username}`
        : 'a client without SASL';
      return new HandshakeRefused(`Kafka at ${address} refuses ${login}: ${refusal.message}`);
    }
    // A broker that expects another protocol, or another client certificate, just hangs up.
    if (!this.#hasAnswered && !this.usable && socket.bytesWritten > 0)
      return new Error(
        `${address} gave no answer (${error.message}); do the TLS and SASL settings suit that port?`,
      );
    return error;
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
