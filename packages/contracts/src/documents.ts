import type { ProviderStatus } from './commands.ts';
import type { Definition } from './definition.ts';
import type { InstanceState } from './entities.ts';
import type { Load, Stock } from './reports.ts';
import type { Allocations, Reason, Status } from './results.ts';

/** One resource class of one provider, with every default and override worked out. */
export interface StockDocument extends Required<Stock> {
  readonly capacity: number;
  readonly used: number;
}

export interface DrainDocument {
  /** How many instances it had when the drain began, how many it has now, and how many of those are leaving. */
  readonly total: number;
  readonly left: number;
  readonly moving: number;
  /** Up to 100 of those that can't leave. */
  readonly stuck: ReadonlyArray<{ workload: string; instance: number; reason: Reason }>;
}

export interface BranchDocument {
  readonly provider: string;
  readonly status: ProviderStatus;
  readonly inventory: Readonly<Record<string, StockDocument>>;
  readonly capabilities: readonly string[];
  readonly aggregates: readonly string[];
  readonly drain?: DrainDocument;
  readonly children: readonly BranchDocument[];
}

/** A host or shared pool, as `GET /v1/providers` lists it. */
export interface ProviderDocument extends BranchDocument {
  readonly shared: boolean;
  readonly baremetal?: string;
  readonly cleaning?: string;
  readonly available: boolean;
  readonly down: boolean;
  readonly evacuated?: true;
  /** Too many starts failed here. It takes nothing new until then, or until an operator enables it. */
  readonly setAside?: { readonly until: string; readonly workloads: readonly string[] };
  /** The waiting workloads for which room is held here. */
  readonly reservedFor?: readonly string[];
  /** It holds more than its capacity or its instance limit allows. */
  readonly overCapacity: boolean;
  readonly topology: Readonly<Record<string, string>>;
  readonly instances: number;
  readonly ioOps: number;
  readonly load?: Load;
  readonly limits: { readonly maxInstances?: number; readonly maxIoOps?: number };
}

export interface InstanceDocument {
  readonly instance: number;
  readonly claim: string;
  readonly state: InstanceState | 'moving';
  readonly host: string;
  readonly allocations: Allocations;
  readonly move?: { readonly claim: string; readonly to: string; readonly allocations: Allocations };
}

export interface WaitDocument {
  readonly instances: readonly number[];
  readonly since: string;
  readonly until?: string;
  readonly reason: Reason;
  readonly obstacle?: Reason;
  /** The hosts where room is held for it. */
  readonly reserved?: readonly string[];
}

export interface WorkloadDocument extends Definition {
  readonly workload: string;
  readonly id: string;
  readonly status: Extract<Status, 'placed' | 'moving' | 'waiting'>;
  /** Those that have a place. */
  readonly instances: readonly InstanceDocument[];
  readonly waiting?: readonly WaitDocument[];
}

/** A move shows on both hosts: as `moving` with `to` at the source, and as `starting` with `from` at the other. */
export interface Assignment extends Omit<InstanceDocument, 'host' | 'move'> {
  readonly workload: string;
  readonly from?: string;
  readonly to?: string;
  readonly spec?: unknown;
}

/** All that should run on a host. */
export interface AssignmentsDocument<Item = Assignment> {
  /** Grows whenever the list changes, and may also grow when the view is rebuilt. */
  readonly revision: number;
  readonly assignments: readonly Item[];
  /** The claim to echo in `provider.cleaned`, while the node has yet to be cleaned. */
  readonly cleaning?: string;
}

/** The view only names a host's instances. What is to be said of each is in its entity, and its workload's. */
export type StoredAssignments = AssignmentsDocument<readonly [workload: string, instance: number]>;

export interface Page<Item> {
  readonly items: readonly Item[];
  /** The `cursor` of the next page, or null on the last one. */
  readonly next: string | null;
}
