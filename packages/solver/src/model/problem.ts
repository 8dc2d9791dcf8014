// A batch as plain numbers: all that crosses to the worker and back.
import type { MessagePort } from 'node:worker_threads';
import type { Membership } from '@berth/fleet';

export interface Curve {
  readonly slope: number;
  readonly bend: number;
}

export function costOfLoad({ slope, bend }: Curve, load: number): number {
  return load * (slope + bend * load);
}

/** Something that fills up: a class of a provider or of a whole tree, or a host's count of instances. */
export interface Row extends Curve {
  readonly room: number;
  /** The amount that counts as 1 when rows of different classes are compared. */
  readonly unit: number;
}

export interface Draw {
  readonly row: number;
  readonly amount: number;
}

/** One way to supply an instance on a host. */
export interface Option {
  readonly index: number;
  readonly cost: number;
  /** On the rows of the host. */
  readonly own: readonly Draw[];
  /** On the rows of the pools. */
  readonly pooled: readonly Draw[];
}

/** Hosts that the batch can't tell apart, but for their domains. They are numbered from `first`. */
export interface Site {
  readonly index: number;
  readonly first: number;
  readonly hosts: number;
  readonly openingCost: number;
  readonly rows: readonly Row[];
  /** By form. */
  readonly options: ReadonlyArray<readonly Option[]>;
  /** Of one instance, by kind; infinite where a constraint bars it. */
  readonly costs: Float64Array;
}

export interface Group {
  readonly policy: Membership['policy'];
  readonly max: number;
  /** Infinite for a hard rule. */
  readonly weight: number;
  /** By host; `NO_DOMAIN` where it lacks the level. */
  readonly domains: Int32Array;
  readonly isByHost: boolean;
  /** The members from before the batch, by domain and then partition. */
  readonly present: ReadonlyMap<number, readonly number[]>;
}

export const NO_DOMAIN = -1;

export interface Member {
  readonly group: Group;
  readonly partition: number;
}

/** Jobs that could swap places. */
export interface Kind {
  readonly index: number;
  /** Its priority's rank: 0 is the highest. */
  readonly tier: number;
  readonly jobs: number;
  /** Instances in each job. */
  readonly count: number;
  /** Kinds of one form ask for the same amounts, and so have the same options. */
  readonly form: number;
  /** What an instance draws of each class, as a share of the most that any does; and their sum. */
  readonly shares: readonly number[];
  readonly size: number;
  readonly members: readonly Member[];
}

export interface Problem {
  readonly spreads: boolean;
  readonly tiers: number;
  readonly kinds: readonly Kind[];
  readonly sites: readonly Site[];
  readonly pools: readonly Row[];
}

/** Where one instance goes. */
export type SeatRecord = readonly [kind: number, host: number, option: number];

export interface Finding {
  readonly seats: readonly SeatRecord[];
  readonly gap: number | undefined;
}

export interface Task {
  readonly problem: Problem;
  readonly start: readonly SeatRecord[];
  readonly deadline: number;
  /** Takes each better finding at once, so that a search which overruns has not been for nothing. */
  readonly port: MessagePort;
}
