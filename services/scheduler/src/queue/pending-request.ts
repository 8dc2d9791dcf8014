import { type Parsed, priorityOf, type Request } from '@berth/api';
import { type Fleet, instanceNumbersOf, type Proposal, type RequestSource } from '@berth/state';
import type { LogRecord } from '@berth/transport';
import type { SolverBatch } from '../decisions/batch-planner.ts';

/** A request that has been read and is not yet settled: a record of `requests`, or one boot of a batch. */
export interface PendingRequest {
  readonly source: RequestSource;
  readonly record: Pick<LogRecord, 'key' | 'value'>;
  readonly parsed: Parsed<Request>;
  /** Its position in the order in which this scheduler read its requests. */
  readonly arrival: number;
  readonly enqueuedAt: number;
  /** Whether it is a boot in a batch that is a dry run. */
  readonly isInDryBatch: boolean;
  /** Its queue priority, as of when it last became schedulable. */
  priority: number;
  /** How many of its claims have been rejected. */
  conflicts: number;
  /** Set while it is in a solver batch. `planned` holds the placements that the solver chose for it. */
  solverBatch?: SolverBatch;
  planned?: readonly Proposal[];
}

/**
 * The queue priority of a request that takes no capacity and may free some. It can only help others, so it goes first.
 */
export const FREES_CAPACITY = Number.MAX_VALUE;

/**
 * Requests that free capacity go first, then the solver batch, then the rest. Within each, the order is by priority,
 * then planned boots before unplanned ones, then arrival.
 */
export function bySchedulingOrder(a: PendingRequest, b: PendingRequest): number {
  return (
    tierOf(b) - tierOf(a) || b.priority - a.priority || Number(!a.planned) - Number(!b.planned) || a.arrival - b.arrival
  );
}

function tierOf({ priority, solverBatch }: PendingRequest): number {
  return priority === FREES_CAPACITY ? 2 : Number(solverBatch !== undefined);
}

export function queuePriorityOf(request: Request, fleet: Fleet): number {
  if (request.type === 'boot') return priorityOf(request);
  // A batch must be open before any of its boots can be settled.
  if (request.type === 'batch') return FREES_CAPACITY;
  if (request.type === 'rebalance') return 0;
  const workload = fleet.workload(request.workload);
  if (!workload || request.type === 'release') return FREES_CAPACITY;
  const { definition } = workload.entity;
  if (request.type === 'update')
    return (request.count ?? 0) > instanceNumbersOf(workload).length
      ? (request.priority ?? priorityOf(definition))
      : FREES_CAPACITY;
  const shrinks =
    request.type === 'resize' &&
    Object.entries(request.resources).every(([name, amount]) => amount <= (definition.resources?.[name] ?? 0));
  return shrinks ? FREES_CAPACITY : priorityOf(definition);
}
