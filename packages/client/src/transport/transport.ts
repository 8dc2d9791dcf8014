import type { Result } from '@berth/api';
import type { EventOptions } from '../http/events.ts';

export interface GatewayAddress {
  /** The gateway, such as `http://127.0.0.1:7420`. */
  readonly url: string;
  readonly token?: string;
  /** The certificate authorities to trust for an `https` URL instead of Node's own, as PEM text. */
  readonly ca?: string;
}

export interface KafkaAddress {
  /** Each is `HOST:PORT`. */
  readonly brokers: readonly string[];
  /** `berth` by default. */
  readonly cell?: string;
  /** `true` trusts the system's certificate authorities. `ca`, `cert` and `key` are PEM text. */
  readonly tls?: boolean | { readonly ca?: string; readonly cert?: string; readonly key?: string };
  readonly sasl?:
    | {
        readonly mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
        readonly username: string;
        readonly password: string;
      }
    | {
        readonly mechanism: 'oauthbearer';
        /** Returns a current token. It is called at each login. */
        readonly oauthBearerProvider: () => Promise<{ value: string; extensions?: Record<string, string> }>;
      };
}

/**
 * Sends lists of messages to a cell. A bad message gets an `invalid` result. Both methods reject with NoAnswer if a
 * message gets no result at all.
 */
export interface Client {
  /** Each message takes effect after the one before it. Yields their results in order, as they arrive. */
  send(messages: readonly unknown[]): AsyncIterable<Result>;
  /** Appends all of the messages at once, in this order, without waiting for a result in between. */
  sendTogether(messages: readonly unknown[]): Promise<Result[]>;
}

export async function sendAll(client: Client, messages: readonly unknown[]): Promise<Result[]> {
  const results: Result[] = [];
  for await (const result of client.send(messages)) results.push(result);
  return results;
}

/** How the typed client reaches a cell's topics: through a gateway, or directly on Kafka. */
export interface Transport {
  /** Sends the message once, without retries. */
  send(message: object, signal: AbortSignal): Promise<Result>;
  /** Resolves once no later result can be missed. */
  results(signal: AbortSignal, options: EventOptions): Promise<AsyncIterable<Result>>;
  close(): Promise<void>;
}
