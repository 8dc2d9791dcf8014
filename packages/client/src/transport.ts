import type { Result } from '@berth/contracts';
import type { EventOptions } from './events.ts';

/** A way to a cell's topics: through a gateway, or on Kafka. */
export interface Transport {
  /** Sends the message once. */
  send(message: object, signal: AbortSignal): Promise<Result>;
  /** Resolves once no later result can be missed. */
  results(signal: AbortSignal, options: EventOptions): Promise<AsyncIterable<Result>>;
  close(): Promise<void>;
}
