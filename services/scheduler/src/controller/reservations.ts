import { priorityOf } from '@berth/api';
import { type Engine, type LaterPlacements, unlessPluginFails } from '@berth/engine';
import {
  awaitsCleaning,
  byPrecedence,
  type Consumer,
  definitionOfInstance,
  type Fleet,
  hasSpareRoom,
  isAdmitted,
  isUsableReservation,
  LAST_ARRIVAL,
  MAX_TRIED_HOSTS,
  mayRelocate,
  mustLeave,
  type Needs,
  type Proposal,
  type QueueRank,
  type Reservation,
  rankOf,
  TentativeChanges,
  taskOf,
  type WaitEntity,
  type WorkloadEntity,
} from '@berth/state';
import type { InFlightClaims } from '../claims/claim-protocol.ts';
import { type BackgroundDecision, backgroundHeader } from '../claims/decision.ts';
import type { SchedulingContext } from '../decisions/decide.ts';
import type { ConsumerHandler } from './consumer-queue.ts';
import type { Reconciler } from './reconciler.ts';

/** After more changes, as of the policy, all reservations are checked, which can be done in steps. */
const MAX_CHANGES_LISTED = 20_000;

/** A boot is overdue once it has waited for this long, and for longer than it would run. */
const OVERDUE_MS = 86_400_000;

interface ReservationChoice {
  readonly placements: Proposal[];
  /** How many instances must leave first, and the hosts that were reserved before and did not empty. */
  readonly blockers: number;
  readonly tried?: string[];
  readonly expectedStart?: number;
}

/**
 * Reserves capacity for what has long waited or been stuck, on the hosts that will be free first or, if no durations
 * tell, where the fewest instances must leave. It also finds room again for a booking that has lost its own.
 */
export function reserveWhenDue({ fleet, engine }: SchedulingContext, inFlight: InFlightClaims): ConsumerHandler {
  return {
    // placement-state sets `due` when it is time to reserve, or to review a reservation.
    appliesTo: (consumer) =>
      consumer.due === true &&
      (consumer.type === 'wait'
        ? !isStartedBooking(consumer, fleet)
        : consumer.obstacle !== undefined && mayRelocate(consumer, fleet)) &&
      !inFlight.hasClaimFor(consumer, 'landing', 'relocation', 'shedding', 'reservation'),
    mayFitWhenPeersFail: ({ reservation }) => reservation !== undefined,
    isEligible: (consumer) => isAdmitted(consumer, fleet) && isItsTurn(consumer, fleet),
    attempt(consumer, peers) {
      const isMove = consumer.type === 'instance';
      if (isMove && !(fleet.isCounted(consumer) && mustLeave(consumer, fleet))) return [];
      const task = taskOf(consumer, fleet);
      const needs = isMove ? { ...task.needs, sourceHost: consumer.host } : task.needs;
      const changed = peers.changedSinceFailure();
      if (changed && !engine.mightFitNow({ ...task, needs }, 'reservation', changed)) return 'failed';
      const choice = consumer.reservation
        ? reviewReservation(consumer, consumer.reservation, needs, fleet, engine)
        : choiceOf(engine.findLater(needs, task.instances.length));
      // Free room means that a move is stuck for another reason, such as its group, or that a wait is for spare room.
      const needsBlockers = isMove || (hasSpareRoom(needs.definition, fleet.policy) && needs.startAt === undefined);
      return choice && (!needsBlockers || choice.blockers > 0)
        ? [reservationDecision(consumer, choice, fleet)]
        : 'failed';
    },
  };
}

/** It goes before all else anyway, and with a reservation it would evict what quotas protect. */
function isStartedBooking(wait: WaitEntity, fleet: Fleet): boolean {
  return wait.startAt === undefined && definitionOfInstance(wait, fleet).startAt !== undefined;
}

/**
 * Among tenants that are set, reservations are few, since each leaves room idle and goes against fair share. A tenant
 * has one for a single boot. Boots with durations have one among them all, as in EASY backfilling, unless overdue.
 * One that has stalled takes no turn, since its blockers may never leave.
 */
function isItsTurn(consumer: Consumer, fleet: Fleet): boolean {
  const { tenant, durationSeconds } = definitionOfInstance(consumer, fleet);
  if (consumer.type === 'instance' || !consumer.whole || consumer.reservation || consumer.startAt !== undefined)
    return true;
  if (tenant === undefined || !fleet.tenants.competitorFor(tenant).settings) return true;
  const rankOfBoot = (wait: Consumer): QueueRank => rankOf(wait, fleet.entity(wait.workload) as WorkloadEntity, fleet);
  const precedes = (others: Iterable<Consumer>): boolean => {
    for (const other of others)
      if (!other.reservation?.stalled && byPrecedence(rankOfBoot(consumer), rankOfBoot(other)) >= 0) return false;
    return true;
  };
  const isOverdue =
    durationSeconds === undefined || fleet.time - consumer.since >= Math.max(OVERDUE_MS, durationSeconds * 1000);
  return precedes(fleet.reservations.ofBoots(tenant)) && (isOverdue || precedes(fleet.reservations.ofTimedBoots));
}

export function reservationDecision(subject: Consumer, choice: ReservationChoice, fleet: Fleet): BackgroundDecision {
  const workload = fleet.workload(subject.workload)?.entity as WorkloadEntity;
  const tentative = new TentativeChanges(fleet);
  tentative.unreserve(subject);
  const { placements: places, blockers, expectedStart } = choice;
  const { guarantor, seniority } =
    subject.type === 'wait' ? rankOf(subject, workload, fleet) : ({} as Partial<QueueRank>);
  const terms = { expectedStart, guarantor, seniority: seniority && Math.min(seniority, LAST_ARRIVAL - 1) };
  const reservation = { places, blockers, madeAt: 0, ...terms };
  tentative.reserve({ ...subject, reservation }, workload);
  const claim = { type: 'reservation', ...backgroundHeader(subject, fleet), ...choice } as const;
  return { claim, tentative, priority: priorityOf(workload.definition), subjects: [subject] };
}

export function cancellation(subject: Consumer, fleet: Fleet): BackgroundDecision {
  const tentative = new TentativeChanges(fleet);
  tentative.unreserve(subject);
  const claim = { type: 'reservation', ...backgroundHeader(subject, fleet), blockers: 0 } as const;
  return { claim: { ...claim, placements: [] }, tentative, subjects: [subject] };
}

/** Keeps a reservation while its hosts are emptying. Otherwise it tries others, as the blockers may never leave. */
function reviewReservation(
  consumer: Consumer,
  reservation: Reservation,
  needs: Needs,
  fleet: Fleet,
  engine: Engine,
): ReservationChoice | undefined {
  const { places, blockers, tried = [] } = reservation;
  if (awaitsCleaning(consumer, fleet))
    return { placements: places.map((place, instance) => ({ ...place, instance })), blockers };
  const plan = (overrides: Partial<Needs>): LaterPlacements | undefined =>
    engine.findLater({ ...needs, ...overrides }, places.length);
  const current = plan({ targetHosts: [...new Set(places.map(({ host }) => host))] });
  if (current?.expectedStart !== undefined) {
    const best = plan({});
    return choiceOf((best?.expectedStart ?? Number.POSITIVE_INFINITY) < current.expectedStart ? best : current);
  }
  if (current && current.victims.length < blockers) return choiceOf(current, [...tried]);
  const slowHosts = [...new Set([...tried, ...(current?.victims ?? places).map(({ host }) => host)])].slice(
    -MAX_TRIED_HOSTS,
  );
  return (
    choiceOf(plan({ excludedHosts: [...(needs.excludedHosts ?? []), ...slowHosts] }), slowHosts) ?? choiceOf(plan({}))
  );
}

function choiceOf(found: LaterPlacements | undefined, tried?: string[]): ReservationChoice | undefined {
  return (
    found && { placements: found.placements, blockers: found.victims.length, tried, expectedStart: found.expectedStart }
  );
}

/**
 * Cancels reservations that are of no more use, for example because the host went down or the drain was called off. A booking
 * moves to other hosts if it can.
 */
export class ReservationValidator implements Reconciler {
  readonly #fleet: Fleet;
  readonly #inFlight: InFlightClaims;
  readonly #engine: Engine;
  readonly #toCheck = new Set<Consumer>();
  #version = 0;
  #removalCount: number | undefined;
  #hasConditionChanged = false;

  constructor({ fleet, engine }: SchedulingContext, inFlight: InFlightClaims) {
    this.#fleet = fleet;
    this.#engine = engine;
    this.#inFlight = inFlight;
  }

  /** Also checks this reservation, although its hosts may not have changed. */
  check(consumer: Consumer): void {
    this.#toCheck.add(consumer);
  }

  /** A booking may count on evicting a gang, which any host's silence can prevent. */
  onConditionChanged(): void {
    this.#hasConditionChanged = true;
  }

  startPass(): void {
    const fleet = this.#fleet;
    for (const each of this.#hasConditionChanged ? fleet.reservations : [])
      if (each.type === 'wait' && each.startAt !== undefined) this.check(each);
    this.#hasConditionChanged = false;
    const affected = (): Consumer[] =>
      fleet
        .changedSince(this.#version)
        .flatMap(({ tree }) => tree?.providers ?? [])
        .flatMap(({ reservations }) => [...reservations.keys()]);
    const areFew = fleet.removalCount === this.#removalCount && fleet.version - this.#version <= MAX_CHANGES_LISTED;
    if (!fleet.reservations.isEmpty) for (const each of areFew ? affected() : fleet.reservations) this.check(each);
    // A tenant's other work can use up its limit or its quota, on any host.
    for (const { name } of fleet.reservations.isEmpty ? [] : fleet.tenants.set)
      for (const each of fleet.reservations.ofBoots(name as string)) this.check(each);
    [this.#version, this.#removalCount] = [fleet.version, fleet.removalCount];
  }

  step(): BackgroundDecision[] | undefined {
    const fleet = this.#fleet;
    const [consumer] = this.#toCheck;
    if (!consumer) return undefined;
    this.#toCheck.delete(consumer);
    const { reservation } = consumer;
    const hasClaim = this.#inFlight.hasClaimFor(consumer, 'landing', 'relocation', 'reservation');
    if (!reservation || !fleet.isCounted(consumer) || hasClaim) return [];
    if (unlessPluginFails(() => isUsableReservation(reservation, consumer, fleet))) return [];
    const { needs, instances } = taskOf(consumer, fleet);
    const rebook = (): ReservationChoice | undefined => choiceOf(this.#engine.findLater(needs, instances.length));
    const elsewhere = needs.startAt === undefined ? undefined : unlessPluginFails(rebook);
    return [elsewhere ? reservationDecision(consumer, elsewhere, fleet) : cancellation(consumer, fleet)];
  }
}
