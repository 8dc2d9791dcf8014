import type { Result } from '@berth/contracts';

/** A way to a cell's topics: through a gateway, or on Kafka. */
export interface Transport {
  /** Sends the message once. */
  send(message: object, signal: AbortSignal): Promise<Result>;
  /** Resolves once no later result can be missed. */
  results(signal: AbortSignal): Promise<AsyncIterable<Result>>;
  close(): Promise<void>;
}
