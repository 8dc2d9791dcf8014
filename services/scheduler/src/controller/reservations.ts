import { priorityOf } from '@berth/api';
import { type Engine, type PlacementsAndVictims, unlessPluginFails } from '@berth/engine';
import {
  awaitsCleaning,
  type Consumer,
  type Fleet,
  isUsableReservation,
  MAX_TRIED_HOSTS,
  mayRelocate,
  mustLeave,
  type Needs,
  type Proposal,
  type Reservation,
  TentativeChanges,
  taskOf,
  type WorkloadEntity,
} from '@berth/state';
import type { InFlightClaims } from '../claims/claim-protocol.ts';
import { type BackgroundDecision, backgroundHeader } from '../claims/decision.ts';
import type { SchedulingContext } from '../decisions/decide.ts';
import type { ConsumerHandler } from './consumer-queue.ts';
import type { Reconciler } from './reconciler.ts';

/** After more changes, as of the policy, all reservations are checked, which can be done in steps. */
const MAX_CHANGES_LISTED = 20_000;

interface ReservationChoice {
  readonly placements: Proposal[];
  /** How many instances must leave first, and the hosts that were reserved before and did not empty. */
  readonly blockers: number;
  readonly tried?: string[];
}

/**
 * Reserves capacity for what has long waited or been stuck, on the hosts where the fewest instances must leave first.
 */
export function reserveWhenDue({ fleet, engine }: SchedulingContext, inFlight: InFlightClaims): ConsumerHandler {
  return {
    // placement-state sets `due` when it is time to reserve, or to review a reservation.
    appliesTo: (consumer) =>
      consumer.due === true &&
      (consumer.type === 'wait' || (consumer.obstacle !== undefined && mayRelocate(consumer, fleet))) &&
      !inFlight.hasClaimFor(consumer, 'landing', 'relocation', 'shedding', 'reservation'),
    mayFitWhenPeersFail: ({ reservation }) => reservation !== undefined,
    attempt(consumer, peers) {
      const isMove = consumer.type === 'instance';
      if (isMove && !(fleet.isCounted(consumer) && mustLeave(consumer, fleet))) return [];
      const task = taskOf(consumer, fleet);
      const needs = isMove ? { ...task.needs, sourceHost: consumer.host } : task.needs;
      const changed = peers.changedSinceFailure();
      if (changed && !engine.mightFitNow({ ...task, needs }, 'reservation', changed)) return 'failed';
      const choice = consumer.reservation
        ? reviewReservation(consumer, consumer.reservation, needs, fleet, engine)
        : choiceOf(engine.findWithPreemption(needs, task.instances.length, 'reservation'));
      // Free room for a stuck move means that it is stuck for another reason, such as its group.
      return choice && (!isMove || choice.blockers > 0) ? [reservationDecision(consumer, choice, fleet)] : 'failed';
    },
  };
}

export function reservationDecision(subject: Consumer, choice: ReservationChoice, fleet: Fleet): BackgroundDecision {
  const workload = fleet.workload(subject.workload)?.entity as WorkloadEntity;
  const tentative = new TentativeChanges(fleet);
  tentative.unreserve(subject);
  const reservation = { places: choice.placements, blockers: choice.blockers, madeAt: 0 };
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
  const plan = (overrides: Partial<Needs>): PlacementsAndVictims | undefined =>
    engine.findWithPreemption({ ...needs, ...overrides }, places.length, 'reservation');
  const current = plan({ targetHosts: [...new Set(places.map(({ host }) => host))] });
  if (current && current.victims.length < blockers) return choiceOf(current, [...tried]);
  const slowHosts = [...new Set([...tried, ...(current?.victims ?? places).map(({ host }) => host)])].slice(
    -MAX_TRIED_HOSTS,
  );
  return (
    choiceOf(plan({ excludedHosts: [...(needs.excludedHosts ?? []), ...slowHosts] }), slowHosts) ?? choiceOf(plan({}))
  );
}

function choiceOf(found: PlacementsAndVictims | undefined, tried?: string[]): ReservationChoice | undefined {
  return found && { placements: found.placements, blockers: found.victims.length, tried };
}

/** Cancels reservations that are of no more use, for example because the host went down or the drain was called off. */
export class ReservationValidator implements Reconciler {
  readonly #fleet: Fleet;
  readonly #inFlight: InFlightClaims;
  readonly #toCheck = new Set<Consumer>();
  #version = 0;
  #removalCount: number | undefined;

  constructor(fleet: Fleet, inFlight: InFlightClaims) {
    this.#fleet = fleet;
    this.#inFlight = inFlight;
  }

  /** Also checks this reservation, although its hosts may not have changed. */
  check(consumer: Consumer): void {
    this.#toCheck.add(consumer);
  }

  startPass(): void {
    const fleet = this.#fleet;
    const affected = (): Consumer[] =>
      fleet
        .changedSince(this.#version)
        .flatMap(({ tree }) => tree?.providers ?? [])
        .flatMap(({ reservations }) => [...reservations.keys()]);
    const areFew = fleet.removalCount === this.#removalCount && fleet.version - this.#version <= MAX_CHANGES_LISTED;
    if (!fleet.reservations.isEmpty) for (const each of areFew ? affected() : fleet.reservations) this.check(each);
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
    return unlessPluginFails(() => isUsableReservation(reservation, consumer, fleet))
      ? []
      : [cancellation(consumer, fleet)];
  }
}
