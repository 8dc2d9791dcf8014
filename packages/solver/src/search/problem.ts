// The optimization problem as plain numbers: all the data that is passed to the worker thread and back.
import type { MessagePort } from 'node:worker_threads';
import type { GroupMembership } from '@berth/state';

/** The cost of adding usage to a resource, as a polynomial in the added amount. */
export interface CostCurve {
  readonly linear: number;
  readonly quadratic: number;
}

export function costOfUsage({ linear, quadratic }: CostCurve, added: number): number {
  return added * (linear + quadratic * added);
}

/** A capacity constraint, or row of the linear program: a provider or tree's resource class, or an instance limit. */
export interface CapacityRow extends CostCurve {
  readonly free: number;
  /** The amount that is normalized to 1 when rows of different resource classes are compared. */
  readonly scale: number;
}

export interface RowUsage {
  readonly row: number;
  readonly amount: number;
}

/** One way to allocate an instance on a host. */
export interface AllocationOption {
  readonly index: number;
  readonly cost: number;
  /** Usage of the host's rows. */
  readonly own: readonly RowUsage[];
  /** Usage of the pools' rows. */
  readonly pooled: readonly RowUsage[];
}

/** Hosts that are equivalent for this batch, except for their domains. They have consecutive indexes from `first`. */
export interface HostClass {
  readonly index: number;
  readonly first: number;
  readonly hostCount: number;
  /** The fixed cost of putting the first instance on a host. */
  readonly openingCost: number;
  readonly rows: readonly CapacityRow[];
  /** Indexed by `JobClass.optionSet`. */
  readonly options: ReadonlyArray<readonly AllocationOption[]>;
  /** By job class: the cost of one instance, or infinity if a constraint rejects it. */
  readonly costs: Float64Array;
}

/** An affinity, anti-affinity or partition group. */
export interface Group {
  readonly policy: GroupMembership['policy'];
  readonly max: number;
  /** Infinite for a hard rule. */
  readonly weight: number;
  /** By host: its domain, or `NO_DOMAIN` if it lacks the topology level. */
  readonly domains: Int32Array;
  /** The number of members placed before the batch, by domain and then by partition. */
  readonly existing: ReadonlyMap<number, readonly number[]>;
}

export const NO_DOMAIN = -1;

export interface GroupRef {
  readonly group: Group;
  readonly partition: number;
}

/** Jobs that are interchangeable. */
export interface JobClass {
  readonly index: number;
  /** The index of its priority among those of the batch: 0 is the highest. */
  readonly tier: number;
  readonly jobCount: number;
  readonly instancesPerJob: number;
  /** Job classes that request the same amounts share an option set. */
  readonly optionSet: number;
  /** An instance's amount of each resource class as a fraction of the batch's largest, and the sum of these. */
  readonly shares: readonly number[];
  readonly size: number;
  /** The groups that its instances belong to. */
  readonly groups: readonly GroupRef[];
}

export function instancesOf({ jobCount, instancesPerJob }: JobClass): number {
  return jobCount * instancesPerJob;
}

export interface Problem {
  /** True under the `spread` strategy; false when the objective counts hosts in use. */
  readonly spreads: boolean;
  /** The number of distinct priorities. */
  readonly tierCount: number;
  readonly jobClasses: readonly JobClass[];
  readonly hostClasses: readonly HostClass[];
  readonly pools: readonly CapacityRow[];
}

/** The placement of one instance, as indexes. */
export type PlacementRecord = readonly [jobClass: number, host: number, option: number];

export interface SearchResult {
  readonly placements: readonly PlacementRecord[];
  readonly gap: number | undefined;
}

export interface SearchTask {
  readonly problem: Problem;
  readonly start: readonly PlacementRecord[];
  readonly deadline: number;
  /** Receives each improved result at once, so that a search that overruns still delivers its best plan. */
  readonly port: MessagePort;
}

/** Costs closer than this are equal. It absorbs rounding errors and tie-breaking weights. */
export const TOLERANCE = 1e-6;

export interface PlanQuality {
  /** The number of placed jobs at each priority, highest first. */
  readonly placedJobs: readonly number[];
  readonly cost: number;
}

/** Positive if `a` places more jobs than `b` at the highest priority where they differ. */
export function byJobsPlaced(a: PlanQuality, b: PlanQuality): number {
  return a.placedJobs.reduce((order, jobs, tier) => order || jobs - (b.placedJobs[tier] ?? 0), 0);
}

export function beats(a: PlanQuality, b: PlanQuality): boolean {
  return (byJobsPlaced(a, b) || b.cost - a.cost - TOLERANCE) > 0;
}
