import { z } from 'zod';
import { type Allocations, dictionary, list } from './values.ts';

export type { Allocations, Resources } from './values.ts';

/** Codes are permanent: programs branch on them. */
export const REASON_CODES = [
  'no-match',
  'no-capacity',
  'search-limit',
  'conflict',
  'contention',
  'forbidden',
  'unknown-workload',
  'unknown-provider',
  'in-use',
  'timeout',
  'preempted',
  'host-down',
  'over-capacity',
  'start-failed',
  'plugin-error',
  'invalid',
  'too-large',
] as const;
export type ReasonCode = (typeof REASON_CODES)[number];

const nearMiss = z.object({
  host: z.string(),
  /** What is missing, by resource class. */
  short: dictionary(z.string(), z.number()),
  /** The part that couldn't be supplied, and the shared pool that came closest to supplying it. */
  part: z.string().optional(),
  pool: z.string().optional(),
});
export type NearMiss = z.output<typeof nearMiss>;

export const reasonSchema = z.object({
  code: z.enum(REASON_CODES),
  message: z.string(),
  funnel: list(z.object({ rule: z.string(), removed: z.number(), left: z.number() })).optional(),
  nearest: list(nearMiss).optional(),
});
export type Reason = z.output<typeof reasonSchema>;

export interface Placement {
  readonly instance: number;
  /** Absent from a dry run, which claims nothing. */
  readonly claim?: string;
  readonly host: string;
  readonly allocations: Allocations;
}

/** An instance that was evicted to make room. Its agent stops it before anything starts in its place. */
export interface Eviction {
  readonly workload: string;
  readonly instance: number;
  readonly claim: string;
  readonly host: string;
}

export interface Move {
  readonly workload: string;
  readonly instance: number;
  /** The destination's. Absent from a dry run. */
  readonly claim?: string;
  readonly from: string;
  readonly to: string;
  readonly allocations: Allocations;
}

/** How the fleet stands, by the two measures that a rebalance improves. */
export const balanceSchema = z.object({
  hostsInUse: z.number(),
  /** The standard deviation of the hosts' used shares, weighted by capacity and averaged over the classes. */
  unevenness: z.number(),
});
export type Balance = z.output<typeof balanceSchema>;

export type Status =
  'placed' | 'waiting' | 'refused' | 'invalid' | 'released' | 'drained' | 'evicted' | 'moving' | 'applied';

/** What became of a message. */
export interface Outcome {
  readonly status: Status;
  readonly placements?: readonly Placement[];
  readonly evicts?: readonly Eviction[];
  readonly moves?: readonly Move[];
  readonly before?: Balance;
  readonly after?: Balance;
  readonly spec?: unknown;
  readonly instances?: readonly number[];
  readonly reason?: Reason;
  readonly warnings?: readonly string[];
  readonly repeat?: true;
  readonly dryRun?: true;
}

/** What a message is about. Its result repeats this, and is keyed by it. */
export interface Subject {
  readonly workload?: string;
  readonly provider?: string;
  readonly aggregate?: string;
}

export interface Result extends Subject, Outcome {
  readonly type: 'result';
  readonly id: string;
  /** As its message named it. In later news it is the workload's. */
  readonly tenant?: string;
  /** Where the message that this answers lies, such as `requests:3:17`. Later news under its id has none. */
  readonly position?: string;
  /** The ledger commit that holds its effect. */
  readonly sequence?: number;
  /** The results of a batch's boots. On the topic they are records of their own; a client gathers them here. */
  readonly boots?: readonly Result[];
}

export interface DeadLetter {
  readonly type: 'dead-letter';
  readonly id: string;
  readonly position: string;
  readonly reason: Reason;
  /** The record's first 64 KB as text, or null if it had no value. */
  readonly record: string | null;
}

export function refused(code: ReasonCode, message: string): Outcome {
  return { status: 'refused', reason: { code, message } };
}

export function applied(warnings: readonly string[] = []): Outcome {
  return warnings.length > 0 ? { status: 'applied', warnings } : { status: 'applied' };
}
