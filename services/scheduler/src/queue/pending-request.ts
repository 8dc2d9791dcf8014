import { type Parsed, priorityOf, type Request } from '@berth/api';
import { type Fleet, instanceNumbersOf, type Proposal, type RequestSource } from '@berth/state';
import type { LogRecord } from '@berth/transport';
import type { SolverBatch } from '../decisions/batch-planner.ts';

/** A request that has been read and is not yet settled: a record of `requests`, or one boot in a batch. */
export interface PendingRequest {
  readonly source: RequestSource;
  readonly record: Pick<LogRecord, 'key' | 'value'>;
  readonly parsed: Parsed<Request>;
  /** Its place in the order in which this scheduler read its requests. */
  readonly arrival: number;
  readonly enqueuedAt: number;
  /** For a boot, whether its batch as a whole is a dry run. */
  readonly isInDryBatch: boolean;
  /** As of when it last came up for a decision. */
  priority: number;
  /** How many times a decision on it has come to nothing. */
  conflicts: number;
  /** While it waits to be decided together with others: their sitting, and where their plan puts it. */
  solverBatch?: SolverBatch;
  planned?: readonly Proposal[];
}

/** For a request that takes no room and may free some. It can only help the others, so it goes before them all. */
export const FREES_CAPACITY = Number.MAX_VALUE;

/** What frees room, then a sitting, then the rest; each by precedence and arrival. A plan's places are taken first. */
export function bySchedulingOrder(a: PendingRequest, b: PendingRequest): number {
  return (
    tierOf(b) - tierOf(a) ||
    b.priority - a.priority ||
    Number(!a.planned) - Number(!b.planned) ||
    a.arrival - b.arrival
  );
}

function tierOf({ priority, solverBatch }: PendingRequest): number {
  return priority === FREES_CAPACITY ? 2 : Number(solverBatch !== undefined);
}

/** Of the requests that are pending together, those with the higher precedence are decided first. */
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
    Object.entries(request.resources).every(
      ([name, amount]) => amount <= (definition.resources?.[name] ?? 0),
    );
  return shrinks ? FREES_CAPACITY : priorityOf(definition);
}
