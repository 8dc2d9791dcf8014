import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls, type SecureContext, TLSSocket } from 'node:tls';
import KafkajsConnection, { type ConnectionLogger } from 'kafkajs/src/network/connection.js';
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';
import type { Exchange } from 'kafkajs/src/protocol/requests/index.js';
import type { Logger } from 'pino';
import {
  type Api,
  buildExchange,
  ERROR,
  hasCode,
  type Request,
  type Response,
  SASL_VERSIONS,
} from '../protocol/apis.ts';

export interface Sasl {
  readonly mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
  readonly username: string;
  readonly password: string;
}

/** With neither field, connections are anonymous and unencrypted. */
export interface Credentials {
  readonly tls?: SecureContext;
  readonly sasl?: Sasl;
}

/** A broker refused Berth's login, or Berth refused its certificate. An immediate retry would fail again. */
export class HandshakeRefused extends Error {
  readonly retriable = false;
}

export const CONNECT_TIMEOUT_MS = 3000;
/** How long a broker may take to respond, on top of any wait that the request asks for. */
export const RESPONSE_TIMEOUT_MS = 5000;

const SASL_ERRORS = [ERROR.saslAuthenticationFailed, ERROR.unsupportedSaslMechanism, ERROR.illegalSaslState];

// Stop kafkajs from checking its queue of throttled requests every millisecond while that queue is empty.
const { scheduleCheckPendingRequests } = RequestQueue.prototype;
RequestQueue.prototype.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
};

/** Keeps the broker's SASL error, because kafkajs reports a refused login and a broken connection alike. */
class SaslAwareConnection extends KafkajsConnection {
  saslError: Error | undefined;

  override send(request: Exchange): Promise<unknown> {
    return super.send(request).catch((error: Error) => {
      if (hasCode(error, ...SASL_ERRORS)) this.saslError = error;
      throw error;
    });
  }
}

/** One socket to one broker, which responds in request order. Closing it immediately rejects the requests in flight. */
export class Connection {
  readonly #address: string;
  /** How an error message names the SASL login. */
  readonly #login: string;
  readonly #socket: Socket;
  readonly #kafkajs: SaslAwareConnection;
  readonly #connected: Promise<unknown>;
  #hasResponded = false;

  constructor(address: string, { tls, sasl }: Credentials, logger: Logger) {
    const colon = address.lastIndexOf(':');
    const host = address.slice(0, colon).replace(/^\[|\]$/g, '');
    const port = Number(address.slice(colon + 1));
    this.#address = address;
    this.#login = sasl ? `the ${sasl.mechanism} login of ${sasl.username}` : 'a client without SASL';
    this.#socket = openSocket(host, port, tls);
    this.#kafkajs = new SaslAwareConnection({
      host,
      port,
      clientId: 'berth',
      logger: debugLogger(logger, address),
      socketFactory: ({ onConnect }) => this.#socket.once(tls ? 'secureConnect' : 'connect', onConnect),
      // A copy, because kafkajs modifies this object.
      sasl: sasl && { ...sasl },
      connectionTimeout: CONNECT_TIMEOUT_MS,
      // `send` has its own timeout. kafkajs would poll ten times a second, and keep a socket that had timed out.
      enforceRequestTimeout: false,
    });
    this.#kafkajs.setVersions(SASL_VERSIONS);
    this.#kafkajs.setSupportAuthenticationProtocol(true);
    this.#connected = this.#kafkajs.connect().catch((error: unknown) => {
      this.#socket.destroy();
      throw error;
    });
  }

  get usable(): boolean {
    return !this.#socket.destroyed && !this.#socket.readableEnded;
  }

  async send<Name extends Api>(api: Name, request: Request<Name>, waitMs: number): Promise<Response<Name>> {
    const timeout = setTimeout(() => this.close(`did not answer ${api} in time`), waitMs + RESPONSE_TIMEOUT_MS);
    try {
      await this.#connected;
      const response = await this.#kafkajs.send(buildExchange(api, request));
      this.#hasResponded = true;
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
    const [address, socket, { saslError }] = [this.#address, this.#socket, this.#kafkajs];
    if (socket instanceof TLSSocket && socket.authorizationError)
      return new HandshakeRefused(`the certificate of Kafka at ${address} is not trusted: ${error.message}`);
    if (saslError) {
      this.close();
      return new HandshakeRefused(`Kafka at ${address} refuses ${this.#login}: ${saslError.message}`);
    }
    // A broker that expects another protocol or another client certificate just closes the connection.
    if (!this.#hasResponded && !this.usable && socket.bytesWritten > 0)
      return new Error(`${address} gave no answer (${error.message}); do the TLS and SASL settings suit that port?`);
    return error;
  }
}

export function openSocket(host: string, port: number, tls: SecureContext | undefined): Socket {
  const socket = tls
    ? connectTls({ host, port, secureContext: tls, servername: isIP(host) ? undefined : host })
    : connect({ host, port });
  return socket.setNoDelay();
}

/** Logs kafkajs's errors at debug level, because each also reaches a caller, which knows whether it matters. */
function debugLogger(logger: Logger, broker: string): ConnectionLogger {
  const debug = (message: string): void => logger.debug({ broker }, message);
  const trace = (message: string): void => logger.trace({ broker }, message);
  const adapter: ConnectionLogger = { error: debug, warn: debug, debug: trace, namespace: () => adapter };
  return adapter;
}
