// The types in this file are stored data: changing one needs a migration.
import type {
  Allocations,
  Definition,
  FormerProvider,
  Load,
  Metadata,
  PolicySettings,
  ProviderNode,
  ProviderStatus,
  Reason,
  Resources,
} from '@berth/api';
import type { DeclarationEntity, IdentityEntity } from './external.ts';
import type { FailureHistory } from './failures.ts';
import type { DrainDeadline, MachineConflict, MaintenanceProgress, StatusOrder } from './host-upkeep.ts';
import type { Owned } from './owners.ts';
import type { RebalanceEntity, StepEntity } from './rebalances.ts';

/** A root provider's last inventory report, without its capabilities. */
export interface ProviderEntity extends ProviderNode, Owned {
  readonly type: 'provider';
  /** No two hosts have the same. A report without one leaves it. */
  readonly machineId?: string;
  readonly topology?: Readonly<Record<string, string>>;
  readonly ttlSeconds?: number;
  /** This inventory comes from a `fleet.apply`, and so not from a reporter. */
  readonly declared?: true;
  /** It comes from a reporter, although it has no `ttlSeconds`. */
  readonly fromReporter?: true;
  /** Its inventory and children come from this other scheduler, and a reporter changes only the rest. */
  readonly managedBy?: string;
  readonly available?: boolean;
  readonly at?: string;
  readonly shared?: boolean;
  readonly baremetal?: string;
  readonly needsCleaning?: boolean;
  readonly unreachablePools?: readonly string[];
  /** Children that are no longer reported but still have allocations. */
  readonly retired?: readonly string[];
  readonly formerProviders?: readonly FormerProvider[];
  /** The latest children to have vanished, oldest first. Their settings are kept until the root is deleted. */
  readonly vanished?: readonly string[];
}

/** The state of a provider that changes between its inventory reports. */
export interface ConditionEntity extends Owned {
  readonly type: 'condition';
  readonly provider: string;
  readonly status?: ProviderStatus;
  readonly order?: StatusOrder;
  readonly maintenance?: MaintenanceProgress;
  readonly down?: true;
  /** When it was marked down. An outage that began under format 1 has no time. */
  readonly downAt?: number;
  /** Set while a bare-metal node must be cleaned: the claim id of the last instance that left it. */
  readonly cleaning?: string;
  readonly drain?: Drain;
  /** The provider stayed down for so long that it was treated as fenced. */
  readonly evacuated?: true;
  /** The recent failed starts since the last successful one: the latest of each workload, oldest first. */
  readonly failedStarts?: readonly HostFailure[];
  /** The workloads for whose failed starts the host is set aside. */
  readonly failures?: readonly string[];
  /** When the host was set aside for too many failed starts. All times are milliseconds since 1970. */
  readonly setAsideAt?: number;
  /** When its last outage ended. It is dropped once the provider has stayed up for a while. */
  readonly recoveredAt?: number;
  /** The host has been going down and up, and is a last choice until then. */
  readonly flappingUntil?: number;
  /** Instances that were evicted from this host, and that its agent may not have stopped yet. */
  readonly stopping?: readonly PendingStop[];
  readonly conflicts?: readonly MachineConflict[];
  /** Stands in for an inventory's `machineId`. Hosts may share it, because one agent may serve several. */
  readonly agentMachineId?: string;
}

/** What a root's heartbeats last said. It changes all the time, so it has a small record of its own. */
export interface LoadEntity extends Load {
  readonly type: 'load';
  readonly provider: string;
  readonly ioOps?: number;
  /** When the host turned hot. It has not been cool since. */
  readonly hotSince?: number;
  /** When a move last changed the host, and when one last relieved it. A later heartbeat removes each. */
  readonly movedAt?: number;
  readonly relievedAt?: number;
}

export interface HostFailure {
  readonly workload: string;
  readonly at: number;
  /** Workloads with the same cause may have failed for one reason that is not the host. */
  readonly cause?: string;
  /** How the workload last fared on another host. */
  readonly elsewhere?: 'started' | 'failed';
}

/** An evicted instance that an instance on another host must not run beside. */
export interface PendingStop {
  readonly claim: string;
  /** When it is assumed to have stopped, even without a report. */
  readonly until: number;
  /** The keys of the pools and groups where it gave up room, and its own key if it keeps a share of a pool. */
  readonly blocks: readonly string[];
  /** The number of claim ids that had been issued when it was recorded. It tells the audit which places came later. */
  readonly claimsIssued?: number;
}

interface Drain {
  /** The ids of the commands that still have to be answered `drained`. */
  readonly ids: readonly string[];
  /** The number of instances on the provider when the drain began. */
  readonly total: number;
  readonly deadline?: DrainDeadline;
}

export interface CapabilitiesEntity extends Owned {
  readonly type: 'capabilities';
  readonly provider: string;
  /** Null stands for the operator, so no report can use that source. */
  readonly source: string | null;
  readonly capabilities: readonly string[];
}

export interface AggregateEntity extends Owned {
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

export interface PolicyEntity extends Owned {
  readonly type: 'policy';
  readonly policy: PolicySettings;
}

export interface TenantEntity extends Owned {
  readonly type: 'tenant';
  readonly tenant: string;
  readonly parent?: string;
  readonly quota?: Resources;
  readonly limit?: Resources;
  readonly weight?: number;
}

/** A tenant's recent use, for fair share: an average that decays towards `level` from the time `at` on. */
export interface ShareEntity {
  readonly type: 'share';
  /** Null stands for all work whose tenant is not set. */
  readonly tenant: string | null;
  readonly at: number;
  readonly average: Resources;
  readonly level: Resources;
}

export interface WorkloadEntity {
  readonly type: 'workload';
  /** Here and in every other entity, this is the workload's key. keys.ts relates it to the name. */
  readonly workload: string;
  /** The id of the workload's boot request. */
  readonly id: string;
  /** The workload's position in the order of creation. A number is never reused. */
  readonly arrival: number;
  readonly definition: Definition;
  /** The `count` that the owner last asked for, once instances have ended since. The boot may be repeated with it. */
  readonly requestedCount?: number;
  /** When its duration ends. It is set when the workload is booked or first placed. */
  readonly endsAt?: number;
  /** Only if another scheduler manages it. */
  readonly generation?: number;
  /** That scheduler's last write of it had `adopt`. It tells the audit that the allocations need not have fitted. */
  readonly adopted?: true;
}

export type InstanceState = 'starting' | 'running';

/**
 * A host, and one instance's allocations on it and on its pools. A scheduler proposes a place as a `Proposal`, the
 * ledger stores it as a `ClaimedPlace`, and the result shows it to the caller as a `Placement`.
 */
export interface Place {
  readonly host: string;
  readonly allocations: Allocations;
}

/** A place that placement-state has accepted for an instance. `claim` is the claim id, which names this stay there. */
export interface ClaimedPlace extends Place {
  readonly claim: string;
  readonly claimedAt: number;
  /** The allocations of its parts, if they share a class with `resources`. A resize leaves them unchanged. */
  readonly forParts?: Allocations;
  /** The host is a bare-metal node. The instance keeps all of it, whatever the node reports later. */
  readonly exclusive?: true;
  /** The claim ids of the pending stops that it waits for. Until then, no agent is told of this place. */
  readonly startsAfter?: readonly string[];
  /** What a resize in place has added in pools. If set, only this part of `allocations` waits for `startsAfter`. */
  readonly pendingGrowth?: Allocations;
  /** The instance's `resources` here, if its workload's resize has not reached it. Only a resize changes them. */
  readonly size?: Resources;
  /** It left that host for its load, or in an automatic rebalance. A timer removes the field. */
  readonly relieves?: string;
}

/** What an instance has allocated in pools. It holds the instance's data, so it outlasts a stay on a host. */
export type PoolShares = Pick<ClaimedPlace, 'allocations' | 'forParts'>;

export interface InstanceEntity extends ClaimedPlace, FailureHistory {
  readonly type: 'instance';
  readonly workload: string;
  readonly instance: number;
  readonly state: InstanceState;
  /** The destination of a move in progress. The instance holds both places until the move ends. */
  readonly move?: ClaimedPlace;
  /** The move in progress is for a `move` or `resize` request, so its failure doesn't hold back Berth's own moves. */
  readonly moveRequested?: true;
  /** Like `failedOn`, for the hosts that Berth's own moves failed on. */
  readonly failedMoves?: readonly string[];
  /** Moves to `maxStartAttempts` hosts have failed, so Berth starts no other until a timer removes this. */
  readonly movesPausedUntil?: number;
  /** Why no other host can take the instance, although it must leave its own. */
  readonly obstacle?: Reason;
  /**
   * These two count only with an `obstacle`: since when it has had one, and that it is time to reserve, as for a wait.
   */
  readonly stuckSince?: number;
  readonly due?: true;
  /** Where it is to move: with an `obstacle` once there is room, and otherwise once `maxMovesPerHost` allows it. */
  readonly reservation?: Reservation;
  /** Its move was undone after other members of its hard affinity group had arrived, so it must still join them. */
  readonly leftBehind?: true;
}

/** Instances that wait for a host and are placed all or none: all those of a boot or a gang, or one that lost its host. */
export interface WaitEntity extends FailureHistory {
  readonly type: 'wait';
  readonly workload: string;
  /** Sorted, and never empty. */
  readonly instances: readonly number[];
  /** The wait is for the whole boot: no instance of the workload has been placed yet. */
  readonly whole?: true;
  readonly since: number;
  /** When the wait times out. */
  readonly until?: number;
  /** It is a booking, and is not placed before then. A timer removes the field. */
  readonly startAt?: number;
  /** `reason` says why the wait began. If it doesn't also say why no host fits, `obstacle` does. */
  readonly reason: Reason;
  readonly obstacle?: Reason;
  /** It is time to reserve capacity for the wait, or to review its reservation. */
  readonly due?: true;
  readonly reservation?: Reservation;
  /** Only for one instance that lost its host. They stay allocated. */
  readonly shares?: PoolShares;
  /** The `size` of the place that it lost. */
  readonly size?: Resources;
}

/** Capacity that is reserved for a wait or a move. Requests that come later in queue order may not use it. */
export interface Reservation {
  /** One for each instance. A move's place has its `suppliers`, and is followed by those of members that go along. */
  readonly places: ReadonlyArray<Place & { readonly suppliers?: string[] }>;
  readonly madeAt: number;
  /** The number of instances that had to leave those places when the reservation was made. */
  readonly blockers: number;
  /** Hosts that were reserved earlier and did not empty in time. */
  readonly tried?: readonly string[];
  /** When the last blocker's duration ends, if each has one. */
  readonly expectedStart?: number;
  /** Its last review found no fewer blockers, and no expected start. */
  readonly stalled?: true;
  /** For a boot of a tenant that is set: the number of workloads created when it first got a reservation. */
  readonly seniority?: number;
  /** The tenant whose quota covered the wait when the reservation was made. */
  readonly guarantor?: string;
}

/** A set of settled offsets or indexes: all those below `floor`, and the ranges in `settled`. */
export interface SettledRanges {
  readonly floor: number;
  /** The first and last number of each range, sorted. No two ranges are adjacent. */
  readonly settled: ReadonlyArray<readonly [number, number]>;
}

/** A batch with unsettled boots. Its ranges are indexes into its list of boots. */
export interface OpenBatch extends SettledRanges {
  readonly offset: number;
  readonly boots: number;
  /** These three fields are copied into the batch's own result. */
  readonly id?: string;
  readonly dryRun?: true;
  readonly repeat?: true;
}

/** The settled offsets of one `requests` partition. A request is settled once its result has been committed. */
export interface WindowEntity extends SettledRanges {
  readonly type: 'window';
  readonly partition: number;
  readonly batches?: readonly OpenBatch[];
}

/** The idempotency keys of the requests that one commit answered. */
export interface ReceiptsEntity {
  readonly type: 'receipts';
  readonly sequence: number;
  readonly time: number;
  /**
   * Each is a digest of the workload and id, and a digest of the request's content. Then comes a space and the code of
   * a refusal, or `@` and the number of workloads created so far.
   */
  readonly receipts: readonly string[];
}

export type FleetEntity =
  | ProviderEntity
  | ConditionEntity
  | LoadEntity
  | CapabilitiesEntity
  | AggregateEntity
  | MembershipEntity
  | IdentityEntity
  | DeclarationEntity
  | PolicyEntity
  | TenantEntity
  | ShareEntity
  | RebalanceEntity
  | StepEntity
  | WorkloadEntity
  | InstanceEntity
  | WaitEntity;

export type Entity = FleetEntity | WindowEntity | ReceiptsEntity;
