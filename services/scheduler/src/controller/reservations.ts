import { type Engine, type PlacementsAndVictims, unlessPluginFails } from '@berth/engine';
import {
  couldFitOnceVacated,
  type Fleet,
  MAX_TRIED_HOSTS,
  type Needs,
  needsOfWait,
  type Place,
  type Proposal,
  type Reservation,
  TentativeChanges,
  type WaitEntity,
} from '@berth/state';
import type { InFlightClaims } from '../claims/claim-protocol.ts';
import type { BackgroundDecision } from '../claims/decision.ts';
import type { SchedulingContext } from '../decisions/decide.ts';
import type { Reconciler } from './reconciler.ts';
import type { WaitHandler } from './wait-reconciler.ts';
import { awaitsCleaning, waitClaimHeader } from './waits.ts';

interface ReservationChoice {
  readonly placements: Proposal[];
  /** How many instances must leave first, and the hosts that were reserved before and did not empty. */
  readonly blockers: number;
  readonly tried?: string[];
}

/** Reserves capacity for waits that have waited long, on the hosts where the fewest instances must leave first. */
export function reserveForWaits({ fleet, engine }: SchedulingContext, inFlight: InFlightClaims): WaitHandler {
  return {
    // placement-state sets `due` when it is time to reserve for a wait, or to review its reservation.
    appliesTo: (wait) => wait.due === true && !inFlight.hasClaimFor(wait, 'landing', 'reservation'),
    mayFitWhenPeersFail: (wait) => wait.reservation !== undefined,
    attempt(queued, changed) {
      const { wait } = queued;
      const needs = needsOfWait(wait, queued.workload);
      if (changed && !engine.mightFitNow(needs, 'reservation', changed)) return undefined;
      const choice = wait.reservation
        ? reviewReservation(wait, wait.reservation, needs, fleet, engine)
        : choiceOf(engine.findWithPreemption(needs, wait.instances.length, 'reservation'));
      if (!choice) return undefined;
      const tentative = new TentativeChanges(fleet);
      tentative.remove([wait]);
      const reservation = { places: choice.placements, blockers: choice.blockers, madeAt: wait.since };
      tentative.reserve({ ...wait, reservation }, queued.workload);
      const claim = { type: 'reservation', ...waitClaimHeader(queued), ...choice } as const;
      return { claim, tentative, priority: needs.rank.priority, subject: wait };
    },
  };
}

/** Keeps a reservation while its hosts are emptying. Otherwise it tries others, as the blockers may never leave. */
function reviewReservation(
  wait: WaitEntity,
  reservation: Reservation,
  needs: Needs,
  fleet: Fleet,
  engine: Engine,
): ReservationChoice | undefined {
  const { places, blockers, tried = [] } = reservation;
  if (awaitsCleaning(wait, fleet))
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

/** Cancels reservations that can no longer be met, for example because the host went down or shrank. */
export class ReservationValidator implements Reconciler {
  readonly #fleet: Fleet;
  readonly #inFlight: InFlightClaims;
  #toCheck: WaitEntity[] = [];
  #version = 0;
  #removalCount: number | undefined;

  constructor(fleet: Fleet, inFlight: InFlightClaims) {
    this.#fleet = fleet;
    this.#inFlight = inFlight;
  }

  startPass(): void {
    const fleet = this.#fleet;
    const affected = (): WaitEntity[] =>
      fleet
        .changedSince(this.#version)
        .flatMap(({ tree }) => tree?.providers ?? [])
        .flatMap(({ reservations }) => [...reservations.keys()]);
    if (!fleet.reservations.isEmpty) {
      const more = fleet.removalCount === this.#removalCount ? affected() : fleet.reservations;
      this.#toCheck = [...new Set([...this.#toCheck, ...more])];
    }
    [this.#version, this.#removalCount] = [fleet.version, fleet.removalCount];
  }

  step(): BackgroundDecision[] | undefined {
    const wait = this.#toCheck.pop();
    if (!wait) return undefined;
    const workload = this.#fleet.workload(wait.workload);
    if (!workload || this.#inFlight.hasClaimFor(wait, 'landing', 'reservation')) return [];
    const needs = needsOfWait(wait, workload.entity);
    const isUsable = (place: Place): boolean => couldFitOnceVacated(place, needs, this.#fleet);
    if (unlessPluginFails(() => wait.reservation?.places.every(isUsable))) return [];
    const header = waitClaimHeader({ wait, workload: workload.entity });
    return [{ claim: { type: 'reservation', ...header, placements: [], blockers: 0 }, subject: wait }];
  }
}
