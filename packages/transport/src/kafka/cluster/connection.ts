import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls, type SecureContext, TLSSocket } from 'node:tls';
import KafkajsConnection, { type ConnectionLogger } from 'kafkajs/src/network/connection.js';
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';
import type { Exchange } from 'kafkajs/src/protocol/requests/index.js';
import type { Logger } from 'pino';
import { parseAddress } from '../../network/address.ts';
import type { Certificates } from '../../network/certificates.ts';
import { type Api, buildExchange, type Request, type Response, SASL_VERSIONS } from '../protocol/apis.ts';
import { ERROR, hasCode } from '../protocol/errors.ts';

export interface BearerToken {
  readonly value: string;
  readonly extensions?: Readonly<Record<string, string>>;
}

export type Sasl =
  | {
      readonly mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
      readonly username: string;
      readonly password: string;
    }
  /** The provider is called at each login: for every connection, and again before its session ends. */
  | { readonly mechanism: 'oauthbearer'; readonly oauthBearerProvider: () => Promise<BearerToken> };

/** With neither field, connections are anonymous and unencrypted. */
export interface Credentials {
  readonly tls?: Certificates;
  readonly sasl?: Sasl;
}

/** Berth's login was refused, or Berth refused a broker's certificate. An immediate retry would fail again. */
export class HandshakeRefused extends Error {
  readonly retriable = false;
}

const CONNECT_TIMEOUT_MS = 3000;
/** How long a broker may take to respond, on top of any wait that the request asks for. */
export const RESPONSE_TIMEOUT_MS = 5000;

const LONG_THROTTLE_MS = 1000;
const LENGTH_PREFIX_BYTES = 4;

const SASL_ERRORS = [ERROR.saslAuthenticationFailed, ERROR.unsupportedSaslMechanism, ERROR.illegalSaslState];

// Stop kafkajs from checking its queue of throttled requests every millisecond while that queue is empty.
const { scheduleCheckPendingRequests } = RequestQueue.prototype;
RequestQueue.prototype.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
};

/** Keeps the broker's SASL error, because kafkajs reports a refused login and a broken connection alike. */
class SaslAwareConnection extends KafkajsConnection {
  saslError: Error | undefined;

  override async send(exchange: Exchange): Promise<unknown> {
    const response = await super.send(exchange).catch((error: Error) => {
      if (hasCode(error, ...SASL_ERRORS)) this.saslError = error;
      throw error;
    });
    // A broker refuses a token with a reply that has no error code, and kafkajs would take that for success.
    const reply = this.sasl?.mechanism === 'oauthbearer' && (response as { authBytes?: Buffer }).authBytes;
    if (!reply || reply.length === LENGTH_PREFIX_BYTES) return response;
    this.saslError = new Error(reply.toString('utf8', LENGTH_PREFIX_BYTES));
    throw this.saslError;
  }
}

/** One socket to one broker, which responds in request order. Closing it immediately rejects the requests in flight. */
export class Connection {
  readonly #address: string;
  /** How an error message names the SASL login. */
  readonly #login: string;
  readonly #logger: Logger;
  readonly #socket: Socket;
  readonly #kafkajs: SaslAwareConnection;
  readonly #connected: Promise<unknown>;
  #hasResponded = false;
  #tokenError: Error | undefined;

  constructor(address: string, { tls, sasl }: Credentials, logger: Logger) {
    const { host, port } = parseAddress(address);
    this.#address = address;
    this.#logger = logger;
    this.#login = describeLogin(sasl);
    this.#socket = openSocket(host, port, tls?.current);
    this.#kafkajs = new SaslAwareConnection({
      host,
      port,
      clientId: 'berth',
      logger: debugLogger(logger, address),
      socketFactory: ({ onConnect }) => this.#socket.once(tls ? 'secureConnect' : 'connect', onConnect),
      // A copy, because kafkajs modifies this object.
      sasl:
        sasl?.mechanism === 'oauthbearer'
          ? { ...sasl, oauthBearerProvider: () => this.#token(sasl) }
          : sasl && { ...sasl },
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

  /** When a quota's throttle on this connection ends, by `Date.now()`. kafkajs holds requests until then. */
  get throttledUntil(): number {
    return this.#kafkajs.requestQueue.throttledUntil;
  }

  async send<Name extends Api>(api: Name, request: Request<Name>, waitMs: number): Promise<Response<Name>> {
    const allowedMs = waitMs + RESPONSE_TIMEOUT_MS;
    // The broker's time to answer starts when a throttle ends, and an earlier request may start one meanwhile.
    const expire = (): void => {
      if (Date.now() < this.throttledUntil + allowedMs) timeout.refresh();
      else this.close(`did not answer ${api} in time`);
    };
    const timeout = setTimeout(expire, allowedMs);
    try {
      await this.#connected;
      const response = await this.#kafkajs.send(buildExchange(api, request));
      this.#hasResponded = true;
      const delayMs = this.throttledUntil - Date.now();
      if (delayMs >= LONG_THROTTLE_MS)
        this.#logger.warn({ api, delayMs }, `a quota of Kafka at ${this.#address} delays Berth`);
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

  /** The login has begun by now and can't begin again on this socket, so a failure closes it. */
  async #token({ oauthBearerProvider }: Extract<Sasl, { mechanism: 'oauthbearer' }>): Promise<BearerToken> {
    try {
      return await oauthBearerProvider();
    } catch (error) {
      const Failure = error instanceof HandshakeRefused ? HandshakeRefused : Error;
      this.#tokenError = new Failure(`can't get a token for Kafka: ${(error as Error).message}`);
      this.close();
      throw this.#tokenError;
    }
  }

  #explain(error: Error): Error {
    if (this.#tokenError) return this.#tokenError;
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

function describeLogin(sasl: Sasl | undefined): string {
  if (!sasl) return 'a client without SASL';
  return sasl.mechanism === 'oauthbearer' ? 'the OAuth token' : `the ${sasl.mechanism} login of ${sasl.username}`;
}

function openSocket(host: string, port: number, tls: SecureContext | undefined): Socket {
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
