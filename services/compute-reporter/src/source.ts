import type { Load } from '@berth/contracts';
import type { Context } from '@berth/runtime';

/** A provider outlives two missed heartbeats. */
export const BEATS_PER_TTL = 3;
export const DEFAULT_HEARTBEAT_SECONDS = 30;

/** A report that has not been checked yet, and the place to name if it is wrong. */
export interface Draft {
  readonly value: unknown;
  readonly where: string;
}

export interface Survey {
  readonly drafts: readonly Draft[];
  /** By provider. */
  readonly loads?: ReadonlyMap<string, Load>;
  /** What is amiss but doesn't stop the reports. Each is logged once for as long as it lasts. */
  readonly troubles?: readonly string[];
}

/** Asked on each round what there is to report. */
export type Source = (heartbeatSeconds: number, context: Context) => Promise<Survey>;
