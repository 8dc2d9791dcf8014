import {
  MOST_TRIED_HOSTS,
  type Place,
  type Proposal,
  type Reservation,
  type WaitEntity,
} from '@berth/contracts';
import type { Admission, Engine } from '@berth/engine';
import { couldHonour, type Fleet, type Needs, needsOfWait, Trial } from '@berth/fleet';
import { unlessPluginFails } from '@berth/plugins';
import type { Desk } from '../desk.ts';
import type { Duty, Proposition } from './duty.ts';
import type { Flights } from './flights.ts';
import { awaitsCleaning, headerOf } from './landings.ts';
import type { Treatment } from './line.ts';

interface Choice {
  readonly placements: Proposal[];
  readonly blockers: number;
  readonly tried?: string[];
}

/** Holds room for what has waited long, where the fewest instances have to leave first. */
export function reservations({ fleet, engine }: Desk, flights: Flights): Treatment {
  return {
    concerns: (wait) => wait.due === true && !flights.has(wait, 'landing', 'reservation'),
    isSpecial: (wait) => wait.reservation !== undefined,
    attempt(waiter, changed) {
      const { wait } = waiter;
      const needs = needsOfWait(wait, waiter.workload);
      if (changed && !engine.mightAdmit(needs, 'patience', changed)) return undefined;
      const choice = wait.reservation
        ? review(wait, wait.reservation, needs, fleet, engine)
        : choiceOf(engine.admit(needs, wait.instances.length, 'patience'));
      if (!choice) return undefined;
      const trial = new Trial(fleet);
      trial.lift([wait]);
      const reservation = { places: choice.placements, blockers: choice.blockers, madeAt: wait.since };
      trial.reserve({ ...wait, reservation }, waiter.workload);
      const claim = { type: 'reservation', ...headerOf(waiter), ...choice } as const;
      return { claim, trial, priority: needs.rank.priority, subject: wait };
    },
  };
}

/** Room is kept while it is emptying. Otherwise others are tried in turn: what is in the way may never leave. */
function review(
  wait: WaitEntity,
  held: Reservation,
  needs: Needs,
  fleet: Fleet,
  engine: Engine,
): Choice | undefined {
  const { places, blockers, tried = [] } = held;
  if (awaitsCleaning(wait, fleet))
    return { placements: places.map((place, instance) => ({ ...place, instance })), blockers };
  const plan = (circumstances: Partial<Needs>): Admission | undefined =>
    engine.admit({ ...needs, ...circumstances }, places.length, 'patience');
  const present = plan({ to: [...new Set(places.map(({ host }) => host))] });
  if (present && present.victims.length < blockers) return choiceOf(present, [...tried]);
  const stuck = [...new Set([...tried, ...(present?.victims ?? places).map(({ host }) => host)])].slice(
    -MOST_TRIED_HOSTS,
  );
  return choiceOf(plan({ shunned: [...(needs.shunned ?? []), ...stuck] }), stuck) ?? choiceOf(plan({}));
}

function choiceOf(admission: Admission | undefined, tried?: string[]): Choice | undefined {
  return admission && { placements: admission.placements, blockers: admission.victims.length, tried };
}

/** Gives up room that can no longer be had: its host went down, say, or shrank. */
export class Lapses implements Duty {
  readonly #fleet: Fleet;
  readonly #flights: Flights;
  #doubtful: WaitEntity[] = [];
  #version = 0;
  #epoch: number | undefined;

  constructor(fleet: Fleet, flights: Flights) {
    this.#fleet = fleet;
    this.#flights = flights;
  }

  startPass(): void {
    const fleet = this.#fleet;
    const affected = (): WaitEntity[] =>
      fleet
        .changedSince(this.#version)
        .flatMap(({ tree }) => tree?.providers ?? [])
        .flatMap(({ reservations }) => [...reservations.keys()]);
    if (!fleet.reservations.isEmpty) {
      const more = fleet.epoch === this.#epoch ? affected() : fleet.reservations;
      this.#doubtful = [...new Set([...this.#doubtful, ...more])];
    }
    [this.#version, this.#epoch] = [fleet.version, fleet.epoch];
  }

  step(): Proposition[] | undefined {
    const wait = this.#doubtful.pop();
    if (!wait) return undefined;
    const workload = this.#fleet.workload(wait.workload);
    if (!workload || this.#flights.has(wait, 'landing', 'reservation')) return [];
    const needs = needsOfWait(wait, workload.entity);
    const isSound = (place: Place): boolean => couldHonour(place, needs, this.#fleet);
    if (unlessPluginFails(() => wait.reservation?.places.every(isSound))) return [];
    const header = headerOf({ wait, workload: workload.entity });
    return [{ claim: { type: 'reservation', ...header, placements: [], blockers: 0 }, subject: wait }];
  }
}
