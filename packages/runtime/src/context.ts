import type { Logger } from 'pino';
import type { Clock } from './clock.ts';

export interface Context {
  readonly clock: Clock;
  /** A number from 0 up to, but not including, 1. */
  readonly random: () => number;
  readonly logger: Logger;
  /** Aborted when the work should stop. */
  readonly signal: AbortSignal;
}

export interface Service {
  /** Whether it could do its job right now. */
  readonly ready: boolean;
  /** Resolves after a clean stop, once the context's signal aborts. Rejects on a fault that waiting can't cure. */
  run(): Promise<void>;
}

export function randomId({ random }: Context): string {
  return Math.floor(random() * Number.MAX_SAFE_INTEGER).toString(36);
}
