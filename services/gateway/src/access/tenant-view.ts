// Removes what a tenant's token may not learn of other tenants from the results and documents of its own workloads.
import {
  type HistoryEvent,
  type HostEvaluation,
  type Reason,
  type Result,
  topicOf,
  type WorkloadDocument,
} from '@berth/api';
import { canSeeSpecs, canSeeWorkload, type Principal } from '@berth/base/principal';

/** Stands for a victim's claim id in `startsAfter`, whose length still says how many stops are awaited. */
const HIDDEN_CLAIM = 'hidden';

type Origin = Pick<Result, 'by' | 'cause'>;

export function resultVisibleTo(principal: Principal, result: Result): Result {
  if (principal.tenant === undefined) return result;
  const { evicts = [], placements, moves, boots } = result;
  const own = evicts.filter((victim) => canSeeWorkload(principal, victim));
  const ownClaims = new Set(own.map(({ claim }) => claim));
  return {
    ...result,
    ...originVisibleTo(principal, result),
    ...(result.position?.startsWith('commands:') && { warnings: undefined, reason: withoutWords(result.reason) }),
    placements: placements?.map((placement) => hideVictims(placement, ownClaims)),
    moves: moves?.map((move) => hideVictims(move, ownClaims)),
    evicts: own.length > 0 ? own : undefined,
    evictsOthers: evicts.length - own.length || undefined,
    boots: boots?.map((boot) => resultVisibleTo(principal, boot)),
  };
}

/** The event must be of the principal's tenant, if it has one. */
export function historyEventVisibleTo(principal: Principal, event: HistoryEvent): HistoryEvent {
  if (principal.tenant === undefined) return event;
  const { evicts = [], asked, reason, request, by } = event;
  const own = evicts.filter((victim) => canSeeWorkload(principal, victim));
  const origin = originVisibleTo(principal, event);
  const isCommand = topicOf({ type: request }) === 'commands';
  return {
    ...event,
    ...origin,
    id: origin.by === by ? event.id : undefined,
    asked: asked && 'parent' in asked ? { ...asked, parent: undefined } : asked,
    reason: isCommand && event.type === 'refused' ? withoutWords(reason) : reason,
    evicts: own.length > 0 ? own : undefined,
    evictsOthers: evicts.length - own.length || undefined,
  };
}

/** What an operator is told about a tenant may name its parent, its children or their quotas. */
function withoutWords(reason: Reason | undefined): Reason | undefined {
  return reason && { code: reason.code, message: 'an operator can see why' };
}

/** Only the tenant's own tokens and workloads are named. */
function originVisibleTo(principal: Principal, { by, cause }: Origin): Origin {
  const isOwn = cause && canSeeWorkload(principal, cause);
  return {
    by: by !== undefined && principal.tenantSenders?.has(by) ? by : undefined,
    cause: cause && !isOwn ? { type: cause.type, provider: cause.provider } : cause,
  };
}

/** Returns undefined for another tenant's workload. */
export function workloadVisibleTo(principal: Principal, workload: WorkloadDocument): WorkloadDocument | undefined {
  if (!canSeeWorkload(principal, workload)) return undefined;
  if (!canSeeSpecs(principal)) return { ...workload, spec: undefined };
  if (principal.tenant === undefined) return workload;
  const instances = workload.instances.map((each) => ({
    ...hideVictims(each),
    move: each.move && hideVictims(each.move),
  }));
  return { ...workload, instances };
}

/** Of a host that is reserved for other tenants, the other objections would show the aggregates and the usage. */
export function evaluationVisibleTo({ tenant }: Principal, evaluation: HostEvaluation): HostEvaluation {
  const reserved = evaluation.objections.find(({ rule }) => rule === 'tenant');
  return reserved && tenant !== undefined ? { ...evaluation, objections: [reserved] } : evaluation;
}

/** A victim is gone from the state, so it is known to be the tenant's own only in the result that evicts it. */
function hideVictims<Place extends { readonly startsAfter?: readonly string[] }>(
  place: Place,
  ownClaims?: ReadonlySet<string>,
): Place {
  return { ...place, startsAfter: place.startsAfter?.map((claim) => (ownClaims?.has(claim) ? claim : HIDDEN_CLAIM)) };
}
