import type { Metadata, ProviderStatus } from './commands.ts';
import type { Definition } from './definition.ts';
import type { PolicySettings } from './policy.ts';
import type { Branch, Load } from './reports.ts';
import type { Allocations } from './results.ts';

/** The `v` of every ledger record. The ledger is stored data: a change to these types needs a migration. */
export const LEDGER_FORMAT = 1;

/** A root provider's last inventory report, less its capabilities. */
export interface ProviderEntity extends Branch {
  readonly type: 'provider';
  readonly topology?: Readonly<Record<string, string>>;
  readonly ttlSeconds?: number;
  readonly available?: boolean;
  readonly at?: string;
  readonly shared?: boolean;
  readonly baremetal?: string;
  readonly needsCleaning?: boolean;
  /** Children that vanished from its reports while in use. */
  readonly retired?: readonly string[];
}

/** What changes about a provider between its inventory reports. */
export interface ConditionEntity {
  readonly type: 'condition';
  readonly provider: string;
  readonly status?: ProviderStatus;
  readonly down?: true;
  readonly ioOps?: number;
  readonly load?: Load;
  /** The claim that last left a node which has yet to be cleaned. */
  readonly cleaning?: string;
}

export interface CapabilitiesEntity {
  readonly type: 'capabilities';
  readonly provider: string;
  /** Null is the operator, whom no report can pose as. */
  readonly source: string | null;
  readonly capabilities: readonly string[];
}

export interface AggregateEntity {
  readonly type: 'aggregate';
  readonly aggregate: string;
  readonly metadata: Metadata;
  readonly capabilities: readonly string[];
}

export interface MembershipEntity {
  readonly type: 'membership';
  readonly aggregate: string;
  readonly provider: string;
}

export interface PolicyEntity {
  readonly type: 'policy';
  readonly policy: PolicySettings;
}

export interface WorkloadEntity {
  readonly type: 'workload';
  readonly workload: string;
  /** Its boot's id. */
  readonly id: string;
  /** The commit that wrote this record. */
  readonly revision: number;
  readonly definition: Definition;
}

export type InstanceState = 'starting' | 'running';

export interface InstanceEntity {
  readonly type: 'instance';
  readonly workload: string;
  readonly instance: number;
  readonly claim: string;
  readonly host: string;
  readonly allocations: Allocations;
  readonly state: InstanceState;
  /** When it was claimed, in milliseconds since 1970. */
  readonly claimedAt: number;
  /** It was given a bare-metal node, and keeps all of it whatever the node reports later. */
  readonly exclusive?: true;
}

/** Which offsets of one `requests` partition are settled: all below the floor, and the ranges above it. */
export interface WindowEntity {
  readonly type: 'window';
  readonly partition: number;
  readonly floor: number;
  /** First and last offsets, in order. No two ranges touch. */
  readonly settled: ReadonlyArray<readonly [number, number]>;
}

/** The callers' ids that one commit answered. */
export interface ReceiptsEntity {
  readonly type: 'receipts';
  readonly sequence: number;
  readonly time: number;
  /** Each is a digest of workload and id, a digest of the content and, for a refusal, its code. */
  readonly receipts: readonly string[];
}

export type FleetEntity =
  | ProviderEntity
  | ConditionEntity
  | CapabilitiesEntity
  | AggregateEntity
  | MembershipEntity
  | PolicyEntity
  | WorkloadEntity
  | InstanceEntity;

export type Entity = FleetEntity | WindowEntity | ReceiptsEntity;

/** The topics that placement-state reads. Each has one partition. */
export const STATE_INPUTS = ['reports', 'commands', 'claims'] as const;
export type StateInput = (typeof STATE_INPUTS)[number];

/** The last record of every transaction. */
export interface Commit {
  readonly type: 'commit';
  /** Tells this ledger from an earlier one of the same name. */
  readonly ledger: string;
  readonly sequence: number;
  readonly time: number;
  /** How many records the transaction has before this one. */
  readonly changes: number;
  /** The next offset to read in each input. */
  readonly positions: Readonly<Record<StateInput, number>>;
  /** How many claim ids have been given out. */
  readonly claimsIssued: number;
}

export const COMMIT_KEY = '["commit"]';

export function workloadKey(workload: string): string {
  return JSON.stringify(['workload', workload]);
}

/** A record's key is a JSON list of its type and the names that identify it. */
export function entityKey(entity: Entity): string {
  switch (entity.type) {
    case 'provider':
    case 'condition':
      return JSON.stringify([entity.type, entity.provider]);
    case 'capabilities':
      return JSON.stringify([entity.type, entity.provider, entity.source]);
    case 'aggregate':
      return JSON.stringify([entity.type, entity.aggregate]);
    case 'membership':
      return JSON.stringify([entity.type, entity.aggregate, entity.provider]);
    case 'policy':
      return JSON.stringify([entity.type]);
    case 'workload':
      return workloadKey(entity.workload);
    case 'instance':
      return JSON.stringify([entity.type, entity.workload, entity.instance]);
    case 'window':
      return JSON.stringify([entity.type, entity.partition]);
    case 'receipts':
      return JSON.stringify([entity.type, entity.sequence]);
  }
}
