import type { ProviderStatus } from './commands.ts';
import type { Definition } from './definition.ts';
import type { InstanceState } from './entities.ts';
import type { Load, Stock } from './reports.ts';
import type { Allocations } from './results.ts';

/** One resource class of one provider, with every default and override worked out. */
export interface StockDocument extends Required<Stock> {
  readonly capacity: number;
  readonly used: number;
}

export interface BranchDocument {
  readonly provider: string;
  readonly status: ProviderStatus;
  readonly inventory: Readonly<Record<string, StockDocument>>;
  readonly capabilities: readonly string[];
  readonly aggregates: readonly string[];
  readonly children: readonly BranchDocument[];
}

/** A host or shared pool, as `GET /v1/providers` lists it. */
export interface ProviderDocument extends BranchDocument {
  readonly shared: boolean;
  readonly baremetal?: string;
  readonly cleaning?: string;
  readonly available: boolean;
  readonly down: boolean;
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
  readonly state: InstanceState;
  readonly host: string;
  readonly allocations: Allocations;
}

export interface WorkloadDocument extends Definition {
  readonly workload: string;
  readonly id: string;
  readonly revision: number;
  readonly instances: readonly InstanceDocument[];
}

export interface Assignment extends Omit<InstanceDocument, 'host'> {
  readonly workload: string;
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

/** The view keeps a `spec` once, in the workload's entity; an assignment there names the revision that has it. */
export type StoredAssignments = AssignmentsDocument<
  Omit<Assignment, 'spec'> & { readonly specRevision?: number }
>;

export interface Page<Item> {
  readonly items: readonly Item[];
  /** The `cursor` of the next page, or null on the last one. */
  readonly next: string | null;
}
