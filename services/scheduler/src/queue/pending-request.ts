import { countOf, type Parsed, priorityOf, type Reason, type Request } from '@berth/api';
import {
  evictionCeilingOf,
  type Fleet,
  guarantorFor,
  type InstanceEntity,
  instanceNumbersOf,
  lookUpWorkload,
  type Proposal,
  type RequestSource,
  rankOfNewRequest,
} from '@berth/state';
import type { TimedRecord } from '@berth/transport';
import type { SolverBatch } from '../decisions/batch-planner.ts';
import type { Caller } from './queue-order.ts';

/** A record of `requests`, or one boot of a batch request, that is not yet settled: its result is not yet committed. */
export interface PendingRequest {
  /** Its position in `requests`, and its times. */
  readonly source: RequestSource & Pick<TimedRecord, 'time' | 'sentAt'>;
  readonly record: Pick<TimedRecord, 'key' | 'value'>;
  readonly parsed: Parsed<Request>;
  /** Its position in the order in which this scheduler read its requests. */
  readonly arrival: number;
  readonly caller: Caller;
  /** The instances that its claim names, while that is in flight. */
  inFlight: number;
  readonly enqueuedAt: number;
  /** Set if it was too old when it was read. It is then refused, unless it needs no search. */
  readonly expired: Reason | undefined;
  /** Whether it is this scheduler's to decide, and all older requests have been read. */
  isActive: boolean;
  /** Whether it is a boot in a batch that is a dry run. */
  readonly isInDryBatch: boolean;
  /** Its queue priority, as of when it last became schedulable. */
  priority: number;
  /** How many of its claims have been rejected. */
  conflicts: number;
  /** The time that its decisions have taken. */
  spentMs: number;
  solverBatch?: SolverBatch;
  /** The placements that a plan for several boots has for it, until it is decided. */
  plannedPlacements?: readonly Proposal[];
  /** Set once it has been planned with its affinity group: the victims that the whole group needs. */
  plannedVictims?: readonly InstanceEntity[];
}

/**
 * The queue priority of a request that takes no capacity and may free some. It can only help others, so it goes first.
 */
export const TAKES_NO_CAPACITY = Number.MAX_VALUE;

export function queuePriorityOf(request: Request, fleet: Fleet): number {
  if (request.type === 'boot') return priorityOf(request);
  // placement-state must record a batch request as open before any of its boots can be settled.
  if (request.type === 'batch' || request.type === 'rebalance.cancel') return TAKES_NO_CAPACITY;
  if (request.type === 'rebalance') return 0;
  const workload = request.type !== 'release' && lookUpWorkload(request, fleet).workload;
  if (!workload) return TAKES_NO_CAPACITY;
  const { definition } = workload.entity;
  if (request.type === 'update')
    return (request.count ?? 0) > instanceNumbersOf(workload).length
      ? (request.priority ?? priorityOf(definition))
      : TAKES_NO_CAPACITY;
  const shrinks =
    request.type === 'resize' &&
    Object.entries(request.resources).every(([name, amount]) => amount <= (definition.resources?.[name] ?? 0));
  return shrinks ? TAKES_NO_CAPACITY : priorityOf(definition);
}

/** A booking may count on the room of any priority, and so may a request within its quota. */
export function evictionCeilingFor({ parsed, priority }: PendingRequest, fleet: Fleet): number {
  if (!parsed.ok || !('workload' in parsed.message)) return priority;
  const request = parsed.message;
  if (request.type === 'boot' && request.startAt !== undefined) return Number.POSITIVE_INFINITY;
  if (fleet.tenants.set.size === 0) return priority;
  const isBoot = request.type === 'boot';
  const definition = isBoot ? request : lookUpWorkload(request, fleet).workload?.entity.definition;
  const guarantor = definition && guarantorFor(definition, isBoot ? countOf(request) : 0, fleet);
  return evictionCeilingOf(rankOfNewRequest(priority, guarantor));
}
