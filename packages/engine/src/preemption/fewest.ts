import { definitionBehind, type Fleet, Trial, withoutSpare } from '@berth/fleet';
import { type Deficit, greatest, leastVictims, less } from './deficit.ts';
import type { Suspect } from './suspects.ts';
import { ageOf } from './toll.ts';

/** Room that is to be made. */
export interface Goal {
  readonly fleet: Fleet;
  /** Whether the request fits the fleet as it now stands. */
  readonly fits: () => boolean;
  /** How many sets of victims may be tried in search of the very fewest. */
  readonly tries: number;
  readonly deficit?: Deficit;
}

interface Candidate {
  readonly suspect: Suspect;
  readonly relief: readonly number[];
  /** Equal for two instances when evicting one does just what evicting the other would. */
  readonly kind: string;
}

/** The victims with the least toll. If the tries run out, a set of which none could be spared. */
export function fewestVictims(suspects: readonly Suspect[], goal: Goal): Suspect[] | undefined {
  const eligible = upToLowestCeiling(suspects, goal);
  if (!eligible) return undefined;
  const candidates = eligible
    .sort((a, b) => ageOf(a) - ageOf(b))
    .map((suspect) => candidateOf(suspect, goal));
  return new Hunt(candidates, goal).run() ?? sparing(smallestFirst(candidates, goal), goal);
}

/** The suspects up to the lowest priority at which evicting them all is enough. */
export function upToLowestCeiling(
  suspects: readonly Suspect[],
  { fleet, fits }: Goal,
): Suspect[] | undefined {
  const levels = [...new Set(suspects.map(({ priority }) => priority))].sort((a, b) => a - b);
  let enough: Suspect[] | undefined;
  // The highest level is tried first: where that fails, so do the rest.
  for (
    let [low, high, level] = [0, levels.length, levels.length - 1];
    low < high;
    level = (low + high) >> 1
  ) {
    const some = suspects.filter(({ priority }) => priority <= (levels[level] ?? 0));
    const suffices = Trial.run(fleet, (trial) => {
      trial.lift(some.map(({ instance }) => instance));
      return fits();
    });
    if (suffices) [enough, high] = [some, level];
    else low = level + 1;
  }
  return enough;
}

/** Spares each victim in turn that the goal can do without. */
export function sparing(victims: readonly Suspect[], { fleet, fits }: Goal): Suspect[] | undefined {
  const instances = victims.map(({ instance }) => instance);
  const needed = withoutSpare(instances, fleet, fits);
  return needed && victims.filter(({ instance }) => needed.includes(instance));
}

function smallestFirst(candidates: readonly Candidate[], { deficit }: Goal): Suspect[] {
  const sizeOf = ({ relief }: Candidate): number =>
    relief.reduce((size, amount, index) => size + Math.min(1, amount / (deficit?.amounts[index] ?? 1)), 0);
  return candidates
    .toReversed()
    .sort((a, b) => sizeOf(a) - sizeOf(b))
    .map(({ suspect }) => suspect);
}

function candidateOf(suspect: Suspect, { fleet, deficit }: Goal): Candidate {
  const { host, allocations, state, move } = suspect.instance;
  const { groups, tenant } = definitionBehind(suspect.instance, fleet);
  return {
    suspect,
    relief: deficit?.reliefFrom(suspect.instance) ?? [],
    kind: JSON.stringify([host, allocations, state, move?.claim, groups && [tenant, groups]]),
  };
}

/** Tries sets of one victim, then of two and so on, the newest first: the first that fits has the least toll. */
class Hunt {
  readonly #candidates: readonly Candidate[];
  readonly #goal: Goal;
  /** For each place in the list, the most that any candidate from there on frees. */
  readonly #mostFrom: Array<readonly number[]> = [];
  #triesLeft: number;

  constructor(candidates: readonly Candidate[], goal: Goal) {
    this.#candidates = candidates;
    this.#goal = goal;
    this.#triesLeft = goal.tries;
    for (const { relief } of candidates.toReversed())
      this.#mostFrom.push(greatest(this.#mostFrom.at(-1) ?? [], relief));
    this.#mostFrom.reverse();
  }

  run(): Suspect[] | undefined {
    for (let size = 1; size <= this.#candidates.length && this.#triesLeft > 0; size++) {
      const victims = this.#choose(size, 0, this.#goal.deficit?.amounts ?? []);
      if (victims) return victims;
    }
    return undefined;
  }

  #choose(size: number, from: number, lacking: readonly number[]): Suspect[] | undefined {
    if (size === 0) return this.#goal.fits() ? [] : undefined;
    const tried = new Set<string>();
    for (let place = from; place + size <= this.#candidates.length && this.#triesLeft > 0; place++) {
      const { suspect, relief, kind } = this.#candidates[place] as Candidate;
      const rest = less(lacking, relief);
      if (tried.has(kind) || leastVictims(rest, this.#mostFrom[place + 1] ?? []) >= size) continue;
      tried.add(kind);
      this.#triesLeft -= 1;
      const others = Trial.run(this.#goal.fleet, (trial) => {
        trial.lift([suspect.instance]);
        return this.#choose(size - 1, place + 1, rest);
      });
      if (others) return [suspect, ...others];
    }
    return undefined;
  }
}
