import type { Itinerary, Leg, Mover } from './itinerary.ts';
import { fullnessOf, type Load } from './loads.ts';

const MOST_SOURCES = 2000;

interface Pass {
  /** How many destinations are tried for each instance. */
  readonly width: number;
  /** Whether an empty host may come into use, to take the instances of several others. */
  readonly opens: boolean;
}

/** The last tries everything. On a large fleet it never ends, and the earlier ones find the plan. */
const PASSES: readonly Pass[] = [
  { width: 1, opens: false },
  { width: 1, opens: true },
  { width: Number.POSITIVE_INFINITY, opens: true },
];

/** Leaves the itinerary with the fewest hosts in use, by the fewest moves. False if that is not certain. */
export function emptyHosts(itinerary: Itinerary, maxMoves: number): boolean {
  const search = new Search(itinerary, maxMoves);
  const finished = PASSES.map((pass, index) => search.run(pass, (index + 1) / PASSES.length));
  for (const leg of search.best) itinerary.add(leg);
  dropIdle(itinerary);
  return finished.at(-1) === true && search.hasAllSources;
}

/** Branch and bound, over which hosts to empty and where each of their instances goes. */
class Search {
  best: readonly Leg[] = [];
  readonly hasAllSources: boolean;
  readonly #itinerary: Itinerary;
  readonly #maxMoves: number;
  /** The instances of each host that could be emptied: the fewest first, and within a host the largest. */
  readonly #sources: Mover[][] = [];
  readonly #fullestFirst: readonly Load[];
  readonly #roomy = new Map<string, Load[]>();
  readonly #leaving = new Set<Load>();
  #fewestInUse: number;
  #pass = PASSES[0] as Pass;
  #mostSpent = 0;

  constructor(itinerary: Itinerary, maxMoves: number) {
    const { loads } = itinerary;
    this.#itinerary = itinerary;
    this.#maxMoves = maxMoves;
    this.#fewestInUse = loads.hostsInUse;
    const gauged = loads.all.map((load) => ({ load, fullness: fullnessOf(load) }));
    this.#fullestFirst = gauged.toSorted((a, b) => b.fullness - a.fullness).map(({ load }) => load);
    const light = gauged
      .filter(({ load }) => load.instances > 0 && load.instances <= maxMoves)
      .sort((a, b) => a.load.instances - b.load.instances || a.fullness - b.fullness);
    this.hasAllSources = light.every(({ load }) => {
      const movers = itinerary.moversOn(load).sort((a, b) => loads.bulkOf(b.size) - loads.bulkOf(a.size));
      return movers.length < load.instances || this.#sources.push(movers) < MOST_SOURCES;
    });
  }

  /** False if the effort ran out first. */
  run(pass: Pass, mostSpent: number): boolean {
    [this.#pass, this.#mostSpent] = [pass, mostSpent];
    this.#chooseFrom(0);
    return !this.#isTired;
  }

  get #isTired(): boolean {
    return this.#itinerary.spent > this.#mostSpent;
  }

  #chooseFrom(first: number): void {
    const { loads, length } = this.#itinerary;
    if (this.#beatsBest(loads.hostsInUse, length))
      [this.best, this.#fewestInUse] = [this.#itinerary.legs, loads.hostsInUse];
    for (let next = first; !this.#isTired && this.#isPromising(next); next++) {
      const movers = this.#sources[next] as Mover[];
      const { from } = movers[0] as Mover;
      // It has taken something in since.
      if (from.instances > movers.length) continue;
      this.#leaving.add(from);
      this.#send(movers, 0, () => this.#chooseFrom(next + 1));
      this.#leaving.delete(from);
    }
  }

  /** Whether the plan would be the best yet if the next few sources could all be emptied. */
  #isPromising(first: number): boolean {
    let [inUse, moves] = [this.#itinerary.loads.hostsInUse, this.#itinerary.length];
    for (let next = first; next < this.#sources.length; next++) {
      this.#itinerary.spend(1);
      moves += this.#sources[next]?.length ?? 0;
      if (moves > this.#maxMoves) return false;
      if (this.#beatsBest(--inUse, moves)) return true;
    }
    return false;
  }

  #beatsBest(inUse: number, moves: number): boolean {
    return (inUse - this.#fewestInUse || moves - this.best.length) < 0;
  }

  /** Goes on from each way to place the movers from `index` on. */
  #send(movers: readonly Mover[], index: number, goOn: () => void): void {
    const mover = movers[index];
    if (!mover) {
      goOn();
      return;
    }
    let tried = 0;
    for (const to of this.#destinationsOf(mover)) {
      if (tried >= this.#pass.width || this.#isTired) return;
      this.#itinerary.spend(1);
      if (this.#leaving.has(to) || (to.instances === 0 && !this.#pass.opens)) continue;
      const leg = this.#itinerary.route(mover, to);
      if (!leg) continue;
      tried += 1;
      this.#itinerary.add(leg);
      this.#send(movers, index + 1, goOn);
      this.#itinerary.remove(leg);
    }
  }

  /** Those that had room before any move; a list made later would lack the hosts that the plan had filled by then. */
  #destinationsOf({ shape, size }: Mover): readonly Load[] {
    let roomy = this.#roomy.get(shape);
    if (!roomy) {
      const planned = new Set(this.#itinerary.legs.map(({ to }) => to));
      roomy = this.#fullestFirst.filter((load) => planned.has(load) || this.#itinerary.mightTake(load, size));
      this.#roomy.set(shape, roomy);
    }
    return roomy;
  }
}

/** A search that was cut short may have emptied one host only by filling another. */
function dropIdle(itinerary: Itinerary): void {
  const { loads, legs } = itinerary;
  for (const from of new Set(legs.map(({ mover }) => mover.from))) {
    const own = legs.filter(({ mover }) => mover.from === from);
    const inUse = loads.hostsInUse;
    for (const leg of own) itinerary.remove(leg);
    if (loads.hostsInUse > inUse) for (const leg of own) itinerary.add(leg);
  }
}
