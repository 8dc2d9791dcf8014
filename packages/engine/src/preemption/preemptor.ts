import type { InstanceEntity, Proposal } from '@berth/contracts';
import { type Host, neededAmong, Trial } from '@berth/fleet';
import { Draft } from '../gang/draft.ts';
import type { Market } from '../market.ts';
import { type Inquiry, matchesRequest, matchesShape, offerOf, personalise, shapeOf } from '../offers.ts';
import { placesFor } from '../place.ts';
import { ShapeCache } from '../shape-cache.ts';
import { type Bound, boundOn } from './bound.ts';
import { Deficit } from './deficit.ts';
import { fewestVictims, type Goal, sparing, upToLowestCeiling } from './fewest.ts';
import { type Prospect, Prospects } from './prospects.ts';
import { Rolls } from './roll.ts';
import { Lineup, type Suspect, suspectsAmong, type Warrant } from './suspects.ts';
import { highestPriority, isCheaper, tollOf } from './toll.ts';

const PROSPECT_BYTES = 128e6;
/** The bounds on the search for the least toll. Past them, the victims are still all needed. */
const TRIES_PER_HOST = 2000;
const MOST_HOSTS_COMPARED = 128;
const MOST_SUSPECTS_FOR_A_GANG = 32;
const PLACEMENTS_PER_GANG = 20_000;

/** Places, and the instances that must leave first. */
export interface Admission {
  readonly placements: Proposal[];
  readonly victims: readonly InstanceEntity[];
}

/** Makes room at the least toll for what doesn't fit as things stand. It leaves the fleet as it was. */
export class Preemptor {
  readonly #market: Market;
  readonly #prospects = new ShapeCache<Prospects>(PROSPECT_BYTES);
  readonly #rolls = new Rolls();

  constructor(market: Market) {
    this.#market = market;
  }

  makeRoom(inquiry: Inquiry, count: number, warrant: Warrant): Admission | undefined {
    const chosen = count === 1 ? this.#forOne(inquiry, warrant) : this.#forGang(inquiry, count, warrant);
    return chosen && this.#admitWithout(chosen, inquiry, count);
  }

  /** False only when no eviction on the host could make room there. */
  mightMakeRoomOn(host: Host, inquiry: Inquiry, warrant: Warrant): boolean {
    return (
      matchesShape(host, inquiry) &&
      this.#boundOn(host, inquiry, warrant, host.pools.length > 0) !== undefined
    );
  }

  #boundOn(host: Host, { needs, fleet }: Inquiry, warrant: Warrant, reachesFar: boolean): Bound | undefined {
    return boundOn(host, this.#rolls.of(host, fleet), needs, warrant, reachesFar);
  }

  #admitWithout(chosen: readonly Suspect[], inquiry: Inquiry, count: number): Admission | undefined {
    const { needs, fleet } = inquiry;
    const instances = chosen.map(({ instance }) => instance);
    const placements = Trial.run(fleet, (trial) => {
      trial.lift(instances);
      return placesFor(inquiry, count, this.#market);
    });
    const victims = placements && neededAmong(instances, placements, needs, fleet);
    return victims && { placements, victims };
  }

  /** Works out the toll on each host in order of promise, until no host that is left could do better. */
  #forOne(inquiry: Inquiry, warrant: Warrant): Suspect[] | undefined {
    const lineup = new Lineup(inquiry, warrant, 1);
    let best: Suspect[] | undefined;
    let compared = 0;
    for (const { host, bound } of this.#walk(inquiry, warrant, lineup)) {
      if (best && (!isCheaper(bound.toll, tollOf(best)) || ++compared > MOST_HOSTS_COMPARED)) break;
      const victims = victimsOn(host, bound, lineup, inquiry, warrant);
      if (victims && (!best || isCheaper(tollOf(victims), tollOf(best)))) best = victims;
    }
    return best;
  }

  #forGang(inquiry: Inquiry, count: number, warrant: Warrant): Suspect[] | undefined {
    const fits = (): boolean => placesFor(inquiry, count, this.#market) !== undefined;
    const goal = { fleet: inquiry.fleet, fits, tries: PLACEMENTS_PER_GANG / count };
    const few = this.#everyone(inquiry, count, warrant, MOST_SUSPECTS_FOR_A_GANG);
    if (few.length <= MOST_SUSPECTS_FOR_A_GANG) return fewestVictims(few, goal);
    const victims = this.#inTurns(inquiry, count, warrant) ?? this.#allAtOnce(inquiry, count, warrant, goal);
    if (!victims) return undefined;
    // Once the highest priority is known, all below it count alike, and fewer victims may do.
    const floor = highestPriority(victims);
    const isMixed = victims.some(({ priority }) => priority < floor);
    const other = isMixed ? this.#inTurns(inquiry, count, { ...warrant, floor }) : undefined;
    const fewer = other && isCheaper(tollOf(other), tollOf(victims)) ? other : victims;
    return fewer.length <= goal.tries ? sparing(fewer, goal) : fewer;
  }

  /** Makes room for one instance after another. */
  #inTurns(inquiry: Inquiry, count: number, warrant: Warrant): Suspect[] | undefined {
    return Trial.run(inquiry.fleet, (trial) =>
      Draft.run(inquiry, (draft) => {
        const victims: Suspect[] = [];
        while (draft.size < count) {
          if (draft.accept(this.#market.best(inquiry))) continue;
          const more = this.#forOne(inquiry, warrant);
          if (!more) return undefined;
          trial.lift(more.map(({ instance }) => instance));
          victims.push(...more);
        }
        return victims;
      }),
    );
  }

  /** Groups, parts and pools can make an early turn a wrong one. This sees where the gang would go if all left. */
  #allAtOnce(inquiry: Inquiry, count: number, warrant: Warrant, goal: Goal): Suspect[] | undefined {
    const { needs, fleet } = inquiry;
    const hasChoices = [...fleet.hosts.values()].some(
      ({ providers, pools }) => providers.length + pools.length > 1,
    );
    if (!hasChoices && needs.memberships.every(({ soft }) => soft)) return undefined;
    const eligible = upToLowestCeiling(this.#everyone(inquiry, count, warrant), goal);
    const victims = new Set(eligible && this.#admitWithout(eligible, inquiry, count)?.victims);
    return victims.size > 0 ? eligible?.filter(({ instance }) => victims.has(instance)) : undefined;
  }

  /** All the suspects in the fleet, or as many as show that there are more than `most`. */
  #everyone(inquiry: Inquiry, count: number, warrant: Warrant, most = Number.POSITIVE_INFINITY): Suspect[] {
    const lineup = new Lineup(inquiry, warrant, count);
    const suspects = new Map<InstanceEntity, Suspect>();
    for (const { host } of this.#walk(inquiry, warrant, lineup)) {
      for (const suspect of lineup.at(host)) suspects.set(suspect.instance, suspect);
      if (suspects.size > most) break;
    }
    return [...suspects.values()];
  }

  *#walk(inquiry: Inquiry, warrant: Warrant, { reachesFar }: Lineup): Generator<Prospect> {
    const who = warrant.anyone ? 'anyone' : `${warrant.floor} to ${inquiry.needs.rank.priority}`;
    const prospects = this.#prospects.get(
      `${who} ${reachesFar} ${shapeOf(inquiry)}`,
      () => new Prospects(inquiry.fleet),
    );
    const inOrder = prospects.walk(
      (host) => this.#boundOn(host, inquiry, warrant, reachesFar),
      (host) => matchesShape(host, inquiry),
    );
    for (const prospect of inOrder) if (matchesRequest(prospect.host, inquiry)) yield prospect;
  }
}

function victimsOn(
  host: Host,
  { likely }: Bound,
  lineup: Lineup,
  inquiry: Inquiry,
  warrant: Warrant,
): Suspect[] | undefined {
  const { needs, fleet } = inquiry;
  // A snapshot caches what is free on each host, and would not hear of these tries. Fitting doesn't depend on it.
  const unpriced = { ...inquiry, snapshot: undefined };
  const fits = (): boolean => {
    const offer = offerOf(host, unpriced);
    return offer !== undefined && personalise(offer, inquiry) !== undefined;
  };
  const alone = suspectsAmong(likely ? [likely] : [], warrant, needs, fleet);
  const fitsWithout = (trial: Trial): boolean => {
    trial.lift(alone.map(({ instance }) => instance));
    return fits();
  };
  if (alone.length > 0 && Trial.quietly(fleet, fitsWithout)) return alone;
  const goal = { fleet, fits, tries: TRIES_PER_HOST, deficit: new Deficit(host, needs) };
  return fleet.unnoticed(() => fewestVictims(lineup.at(host), goal));
}
