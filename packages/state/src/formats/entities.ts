import type {
  Allocations,
  Definition,
  Load,
  Metadata,
  PolicySettings,
  ProviderNode,
  ProviderStatus,
  Reason,
  Resources,
} from '@berth/api';

/** The `v` of every ledger record. The ledger is stored data: a change to these types needs a migration. */
export const LEDGER_FORMAT = 1;

/** A root provider's last inventory report, less its capabilities. */
export interface ProviderEntity extends ProviderNode {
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
  readonly drain?: Drain;
  /** It stayed down so long that it was treated as fenced. */
  readonly evacuated?: true;
  /** The workloads that have failed to start here since one last did start. */
  readonly failures?: readonly string[];
  /** When too many had. Times are milliseconds since 1970. */
  readonly setAsideAt?: number;
}

interface Drain {
  /** The commands that have yet to be answered `drained`. */
  readonly ids: readonly string[];
  /** How many instances it had at the start. */
  readonly total: number;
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
  /** Its place in the order in which workloads came to exist. It is never used again. */
  readonly arrival: number;
  readonly definition: Definition;
}

export type InstanceState = 'starting' | 'running';

/** A host, and what one instance draws there. */
export interface Place {
  readonly host: string;
  readonly allocations: Allocations;
}

/** A place that an instance has been granted. */
export interface ClaimedPlace extends Place {
  readonly claim: string;
  readonly claimedAt: number;
  /** What its parts draw, when they share a class with `resources`. A resize leaves that alone. */
  readonly forParts?: Allocations;
  /** It is a bare-metal node, and the instance keeps all of it whatever the node reports later. */
  readonly exclusive?: true;
}

export interface InstanceEntity extends ClaimedPlace {
  readonly type: 'instance';
  readonly workload: string;
  readonly instance: number;
  readonly state: InstanceState;
  /** Where it is bound for. It holds both places meanwhile. */
  readonly move?: ClaimedPlace;
  /** Its own `resources`, until it has reached those that its workload was resized to. */
  readonly size?: Resources;
  /** The hosts that failed to start it, until one has; and those that failed to take it over in a move. */
  readonly failedOn?: readonly string[];
  readonly failedMoves?: readonly string[];
  /** Why it has nowhere to go, although it should leave. */
  readonly obstacle?: Reason;
}

/** Instances without a place, to be placed all or none: those of a boot, or one that lost its place. */
export interface WaitEntity {
  readonly type: 'wait';
  readonly workload: string;
  /** In order, and never empty. */
  readonly instances: readonly number[];
  /** None of the workload has been placed yet. */
  readonly whole?: true;
  readonly since: number;
  /** When it is given up. */
  readonly until?: number;
  /** Why it began to wait and, if that doesn't say it, why no host takes it. */
  readonly reason: Reason;
  readonly obstacle?: Reason;
  readonly failedOn?: readonly string[];
  /** It is time to hold room for it, or to look again at the room that is held. */
  readonly due?: true;
  readonly reservation?: Reservation;
}

/** Room that is held for a wait against all that come after it in line. */
export interface Reservation {
  /** One for each instance. */
  readonly places: readonly Place[];
  readonly madeAt: number;
  /** How many instances had to leave then. */
  readonly blockers: number;
  /** Hosts that were held before, in vain. */
  readonly tried?: readonly string[];
}

/** Which of a run of numbers are settled: all below the floor, and the ranges above it. */
export interface SettledRanges {
  readonly floor: number;
  /** First and last numbers, in order. No two ranges touch. */
  readonly settled: ReadonlyArray<readonly [number, number]>;
}

/** A batch of which some boots are still unsettled. Its progress goes by their indexes. */
export interface OpenBatch extends SettledRanges {
  readonly offset: number;
  readonly boots: number;
  /** What its own result will say besides `applied`. */
  readonly id?: string;
  readonly dryRun?: true;
  readonly repeat?: true;
}

/** The progress of one `requests` partition, by offsets. */
export interface WindowEntity extends SettledRanges {
  readonly type: 'window';
  readonly partition: number;
  readonly batches?: readonly OpenBatch[];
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
  | InstanceEntity
  | WaitEntity;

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
  /** How many workloads have come to exist. */
  readonly arrivals: number;
  /** It opens a restore. Until another commit replaces it, the ledger holds only part of a state. */
  readonly restoring?: true;
}

export const COMMIT_KEY = '["commit"]';

export function workloadKey(workload: string): string {
  return JSON.stringify(['workload', workload]);
}

export function instanceKey(workload: string, instance: number): string {
  return JSON.stringify(['instance', workload, instance]);
}

/** The names in the key of a workload or an instance. Undefined for any other key. */
export function parseWorkloadKey(key: string): [workload: string, instance?: number] | undefined {
  if (!key.startsWith('["workload",') && !key.startsWith('["instance",')) return undefined;
  const [, workload, instance] = JSON.parse(key) as [string, string, number?];
  return [workload, instance];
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
      return instanceKey(entity.workload, entity.instance);
    case 'wait':
      return JSON.stringify([entity.type, entity.workload, entity.instances[0]]);
    case 'window':
      return JSON.stringify([entity.type, entity.partition]);
    case 'receipts':
      return JSON.stringify([entity.type, entity.sequence]);
  }
}
