// The order of the scheduling queue, which is decided here and nowhere else: by priority, and within one priority by
// arrival, except that callers take turns. A caller whose requests have used up a turn goes behind all that have
// arrived meanwhile. So a short queue is first come, first served, and no caller's work holds up another's for long.
import { getOrInsert } from '@berth/base';
import type { RequestClaim } from '@berth/state';
import { type PendingRequest, TAKES_NO_CAPACITY } from './pending-request.ts';

/** In time spent on a caller's decisions. */
const TURN_MS = 10;
/** placement-state checks claims in order, so a caller waits while its claims in flight name this many instances. */
const MAX_IN_FLIGHT = 300;
/** Reading a request takes several round trips, so after one long step its caller leaves time for them. */
const MAX_REST_MS = 20;
/** Past this, a decision counts as if it had arrived later: other callers' lower priorities pass between its slices. */
const LONG_DECISION_MS = 100;

/** How long to leave the event loop free after a step of this length. */
export function restAfter(spentMs: number): number {
  return Math.min(MAX_REST_MS, (spentMs - TURN_MS) / 2);
}

/** What is left of a rest. The upper limit is for a clock that was set back. */
export function restLeft(restsUntil: number, now: number): number {
  const ms = restsUntil - now;
  return ms > 0 && ms <= MAX_REST_MS ? ms : 0;
}

/** A tenant. Without one, the requests that were sent together, which have the same timestamp from their sender. */
export interface Caller {
  readonly key: string | number;
  openRequests: number;
  /** Its requests count as having arrived no earlier than this. */
  position: number;
  turnMs: number;
  inFlight: number;
  restsUntil: number;
  /** The priority of its long decision. Its requests up to that sit out the next round that has any others. */
  skipsUpTo: number | undefined;
}

/** The requests that may be decided now, in order. */
export interface Round {
  readonly requests: PendingRequest[];
  /** The highest priority of a request that waits for its caller's next turn. Nothing below it may be decided. */
  readonly heldPriority: number;
}

export class QueueOrder {
  readonly #callers = new Map<Caller['key'], Caller>();
  #arrivals = 0;

  /** Returns the new request's caller, and its position in the order of arrival. */
  enter({ parsed, source }: Pick<PendingRequest, 'parsed' | 'source'>): Pick<PendingRequest, 'caller' | 'arrival'> {
    const key = (parsed.ok ? parsed.message.tenant : undefined) ?? source.sentAt;
    const create = (): Caller => ({
      key,
      openRequests: 0,
      position: 0,
      turnMs: 0,
      inFlight: 0,
      restsUntil: 0,
      skipsUpTo: undefined,
    });
    const caller = getOrInsert(this.#callers, key, create);
    caller.openRequests += 1;
    return { caller, arrival: this.#arrivals++ };
  }

  leave(pending: PendingRequest): void {
    this.setInFlight(pending);
    if (--pending.caller.openRequests === 0) this.#callers.delete(pending.caller.key);
  }

  /** Counts a step of the request's decision. Returns whether its caller's turn is over. */
  charge(pending: PendingRequest, spentMs: number, now: number, mayBePassed: boolean): boolean {
    const { caller } = pending;
    pending.spentMs += spentMs;
    caller.skipsUpTo = mayBePassed && pending.spentMs > LONG_DECISION_MS ? pending.priority : undefined;
    caller.turnMs += spentMs;
    if (caller.turnMs < TURN_MS) return caller.inFlight >= MAX_IN_FLIGHT;
    caller.turnMs = 0;
    caller.position = this.#arrivals++;
    caller.restsUntil = now + restAfter(spentMs);
    return true;
  }

  /** Call it with the request's claim when that is proposed, and without when its outcome is known. */
  setInFlight(pending: PendingRequest, claim?: RequestClaim): void {
    const instances = claim ? instancesIn(claim) : 0;
    pending.caller.inFlight += instances - pending.inFlight;
    pending.inFlight = instances;
  }
}

function instancesIn(claim: RequestClaim): number {
  if (claim.type === 'plan') return 1 + claim.moves.length;
  return claim.type === 'claim' ? claim.placements.length + (claim.evicts?.length ?? 0) + (claim.with?.length ?? 0) : 1;
}

/** Splits the schedulable requests into the next round and those that stay. */
export function nextRound(schedulable: PendingRequest[], now: number): Round & { staying: PendingRequest[] } {
  const [requests, staying]: [PendingRequest[], PendingRequest[]] = [[], []];
  let heldPriority = Number.NEGATIVE_INFINITY;
  const hasOthers = !schedulable.every(skipsRound);
  for (const pending of schedulable.sort(bySchedulingOrder)) {
    const isSkipped = hasOthers && skipsRound(pending);
    const isWaiting = !isSkipped && msUntilTurnOf(pending, now) > 0;
    if (isWaiting && pending.priority !== TAKES_NO_CAPACITY) heldPriority = Math.max(heldPriority, pending.priority);
    const isHeld = pending.priority < heldPriority && !isDecidedWithOthers(pending);
    (isSkipped || isWaiting || isHeld ? staying : requests).push(pending);
  }
  if (hasOthers) for (const { caller } of staying) caller.skipsUpTo = undefined;
  return { requests, staying, heldPriority };
}

/** How long until `nextRound` has a request. It is infinite if that takes a new request, or the outcome of a claim. */
export function msUntilRound(schedulable: readonly PendingRequest[], now: number): number {
  let [highest, soonest] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  for (const pending of schedulable) {
    const { priority } = pending;
    const ms = msUntilTurnOf(pending, now);
    if (ms === 0 && (tierOf(pending) > 0 || pending.isInDryBatch)) return 0;
    if (priority === TAKES_NO_CAPACITY || priority < highest) continue;
    soonest = priority > highest ? ms : Math.min(soonest, ms);
    highest = priority;
  }
  return soonest;
}

function skipsRound(pending: PendingRequest): boolean {
  const { skipsUpTo = Number.NEGATIVE_INFINITY } = pending.caller;
  return pending.priority <= skipsUpTo && pending.priority !== TAKES_NO_CAPACITY && !mustNotWait(pending);
}

/** A plan holds only while nothing overtakes it, and a batch must be open before its boots are claimed. */
function mustNotWait(pending: PendingRequest): boolean {
  const { parsed, plannedPlacements } = pending;
  return isDecidedWithOthers(pending) || !!plannedPlacements || (parsed.ok && parsed.message.type === 'batch');
}

function isDecidedWithOthers({ solverBatch, isInDryBatch }: PendingRequest): boolean {
  return solverBatch !== undefined || isInDryBatch;
}

/** 0 if its caller may have a turn now, and infinite if that takes the outcome of a claim. */
function msUntilTurnOf(pending: PendingRequest, now: number): number {
  const { caller, priority } = pending;
  if (mustNotWait(pending)) return 0;
  if (caller.inFlight >= MAX_IN_FLIGHT) return Number.POSITIVE_INFINITY;
  // A refusal waits for an earlier release only while claims are in flight.
  return priority === TAKES_NO_CAPACITY ? 0 : restLeft(caller.restsUntil, now);
}

/**
 * Requests that take no capacity go first, then the solver batch, then the rest. Within each, the order is by priority,
 * then the boots that a plan has placed, then turn and arrival.
 */
function bySchedulingOrder(a: PendingRequest, b: PendingRequest): number {
  return (
    tierOf(b) - tierOf(a) ||
    b.priority - a.priority ||
    Number(!a.plannedPlacements) - Number(!b.plannedPlacements) ||
    positionOf(a) - positionOf(b) ||
    a.arrival - b.arrival
  );
}

function tierOf({ priority, solverBatch }: PendingRequest): number {
  return priority === TAKES_NO_CAPACITY ? 2 : Number(solverBatch !== undefined);
}

/** The members of a solver batch were planned in the order of their arrival. */
function positionOf({ arrival, caller, solverBatch }: PendingRequest): number {
  return solverBatch ? arrival : Math.max(arrival, caller.position);
}
