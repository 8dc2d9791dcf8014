// Chooses which of the victim candidates to evict. It minimizes the highest victim priority by binary search, and then
// the number of victims by iterative deepening.
import {
  borrowedWorkTaker,
  definitionOfInstance,
  type Fleet,
  lossOf,
  mayEvictTogether,
  type Needs,
  reprieveVictims,
  TentativeChanges,
} from '@berth/state';
import { type Deficit, minVictimsFor } from './deficit.ts';
import { ageOf, isCheaper, preemptionCostOf } from './preemption-cost.ts';
import type { VictimCandidate } from './victim-candidates.ts';
import { instancesOf } from './victim-candidates.ts';

export interface VictimProblem {
  readonly fleet: Fleet;
  /** The request that would evict. Without it, quotas don't limit the victims. */
  readonly needs?: Needs;
  /** Whether the request fits the fleet with the current tentative changes. */
  readonly fits: () => boolean;
  /** How many victim sets the exact search may try. */
  readonly maxTries: number;
  readonly deficit?: Deficit;
}

interface SearchItem {
  readonly candidate: VictimCandidate;
  readonly freed: readonly number[];
  /** Equal for two instances whose evictions have the same effect. */
  readonly symmetryKey: string;
}

/** Returns the victims with the lowest preemption cost or, if the tries run out, a set with no unneeded victim. */
export function selectVictims(
  candidates: readonly VictimCandidate[],
  problem: VictimProblem,
): VictimCandidate[] | undefined {
  let best = fewestAllowed(candidates, problem);
  // The search counts a gang as one victim, so it is repeated without the largest gangs.
  for (let last = best, left = candidates; last && largestOf(last) > 1; ) {
    const size = largestOf(last);
    left = left.filter(({ instances }) => instances.length < size);
    last = fewestAllowed(left, problem);
    if (last && best && isCheaper(preemptionCostOf(last), preemptionCostOf(best))) best = last;
  }
  return best;
}

function largestOf(victims: readonly VictimCandidate[]): number {
  return victims.reduce((largest, { instances }) => Math.max(largest, instances.length), 0);
}

/** Quotas limit how much may be taken from a tenant. That rarely matters, so the first search disregards it. */
function fewestAllowed(candidates: readonly VictimCandidate[], problem: VictimProblem): VictimCandidate[] | undefined {
  const { needs, fleet } = problem;
  const fewest = fewestAtLowestPriority(candidates, problem);
  if (!fewest || !needs || mayEvictTogether(needs, instancesOf(fewest), fleet)) return fewest;
  const items = candidates.map((candidate) => searchItemOf(candidate, problem));
  const lowestFirst = items
    .toSorted((a, b) => a.candidate.priority - b.candidate.priority)
    .map(({ candidate }) => candidate);
  const ofOthers = lowestFirst.filter(
    ({ instance }) => definitionOfInstance(instance, fleet).tenant !== needs.definition.tenant,
  );
  const options = [
    lowestFirst,
    smallestFirst(items, problem),
    smallestFirst(items, problem).reverse(),
    ofOthers,
  ].flatMap((order) => {
    const victims = fewestAtLowestPriority(asManyAsBorrowed(order, needs, fleet), problem);
    return victims && mayEvictTogether(needs, instancesOf(victims), fleet) ? [victims] : [];
  });
  return options.find((one) => options.every((other) => !isCheaper(preemptionCostOf(other), preemptionCostOf(one))));
}

/** Keeps each candidate that no quota protects once those before it are gone. */
function asManyAsBorrowed(candidates: readonly VictimCandidate[], needs: Needs, fleet: Fleet): VictimCandidate[] {
  const take = borrowedWorkTaker(needs.definition, fleet);
  return candidates.filter(({ instances }) => take(lossOf(instances, fleet)));
}

function fewestAtLowestPriority(
  candidates: readonly VictimCandidate[],
  problem: VictimProblem,
): VictimCandidate[] | undefined {
  const eligible = upToLowestSufficientPriority(candidates, problem);
  if (!eligible) return undefined;
  const items = eligible.sort((a, b) => ageOf(a) - ageOf(b)).map((candidate) => searchItemOf(candidate, problem));
  return fewestVictims(items, problem) ?? dropUnneededVictims(smallestFirst(items, problem), problem);
}

/** Victims, and the further NUMA nodes that the request spans once they are gone. */
export interface VictimChoice {
  readonly victims: readonly VictimCandidate[];
  readonly furtherNodes: number;
}

/** Like `selectVictims`, but it prefers victims that leave room on fewer NUMA nodes to newer ones. */
export function selectVictimsOnFewestNodes(
  candidates: readonly VictimCandidate[],
  problem: Omit<VictimProblem, 'fits'>,
  furtherNodesIfFits: () => number | undefined,
): VictimChoice | undefined {
  let best: VictimChoice | undefined;
  for (let limit = Number.POSITIVE_INFINITY; limit > 0; limit = best.furtherNodes) {
    const victims = selectVictims(candidates, { ...problem, fits: () => (furtherNodesIfFits() ?? limit) < limit });
    const choice = victims && victimsIfSufficient(victims, problem.fleet, furtherNodesIfFits);
    if (!choice || (best && !isCheaper(evictionCostOf(choice), evictionCostOf(best)))) break;
    best = choice;
  }
  return best;
}

/** Undefined if the request doesn't fit without these victims. */
export function victimsIfSufficient(
  victims: readonly VictimCandidate[],
  fleet: Fleet,
  furtherNodesIfFits: () => number | undefined,
): VictimChoice | undefined {
  const furtherNodes = TentativeChanges.whatIf(fleet, (tentative) => {
    tentative.remove(instancesOf(victims));
    return furtherNodesIfFits();
  });
  return furtherNodes === undefined ? undefined : { victims, furtherNodes };
}

export function evictionCostOf({ victims, furtherNodes }: VictimChoice): readonly number[] {
  return preemptionCostOf(victims, furtherNodes);
}

/** Returns the candidates up to the lowest priority at which evicting them all is enough, by binary search. */
export function upToLowestSufficientPriority(
  candidates: readonly VictimCandidate[],
  { fleet, fits }: VictimProblem,
): VictimCandidate[] | undefined {
  const levels = [...new Set(candidates.map(({ priority }) => priority))].sort((a, b) => a - b);
  let enough: VictimCandidate[] | undefined;
  // Try the highest priority first: if that fails, so do all lower ones.
  for (let [low, high, level] = [0, levels.length, levels.length - 1]; low < high; level = (low + high) >> 1) {
    const some = candidates.filter(({ priority }) => priority <= (levels[level] ?? 0));
    const suffices = TentativeChanges.whatIf(fleet, (tentative) => {
      tentative.remove(instancesOf(some));
      return fits();
    });
    if (suffices) [enough, high] = [some, level];
    else low = level + 1;
  }
  return enough;
}

/** Drops each victim in turn that the request fits without, like kube-scheduler's reprieve step. */
export function dropUnneededVictims(
  victims: readonly VictimCandidate[],
  { fleet, fits }: VictimProblem,
): VictimCandidate[] | undefined {
  const instances = instancesOf(victims);
  const needed = reprieveVictims(instances, fleet, fits);
  return needed && victims.filter(({ instance }) => needed.includes(instance));
}

function smallestFirst(items: readonly SearchItem[], { deficit }: VictimProblem): VictimCandidate[] {
  const sizeOf = ({ freed }: SearchItem): number =>
    freed.reduce((size, amount, index) => size + Math.min(1, amount / (deficit?.amounts[index] ?? 1)), 0);
  return items
    .toReversed()
    .sort((a, b) => sizeOf(a) - sizeOf(b))
    .map(({ candidate }) => candidate);
}

function searchItemOf(candidate: VictimCandidate, { fleet, deficit }: VictimProblem): SearchItem {
  const { host, allocations, state, move, workload } = candidate.instance;
  const { groups, tenant, gang } = definitionOfInstance(candidate.instance, fleet);
  return {
    candidate,
    freed: deficit?.freedBy(candidate.instances) ?? [],
    symmetryKey: JSON.stringify([host, allocations, state, move?.claim, groups && [tenant, groups], gang && workload]),
  };
}

/** Tries victim sets of size 1, 2 and so on, newest instances first, so the first set that fits is the cheapest. */
function fewestVictims(items: readonly SearchItem[], problem: VictimProblem): VictimCandidate[] | undefined {
  // By position in the list: the most that any single item from there on frees, per class.
  const maxFreedFrom: Array<readonly number[]> = [];
  for (const { freed } of items.toReversed())
    maxFreedFrom.push(freed.map((amount, index) => Math.max(amount, maxFreedFrom.at(-1)?.[index] ?? 0)));
  maxFreedFrom.reverse();
  let triesLeft = problem.maxTries;

  function choose(size: number, from: number, lacking: readonly number[]): VictimCandidate[] | undefined {
    if (size === 0) return problem.fits() ? [] : undefined;
    const tried = new Set<string>();
    for (let position = from; position + size <= items.length && triesLeft > 0; position++) {
      const { candidate, freed, symmetryKey } = items[position] as SearchItem;
      const rest = lacking.map((amount, index) => amount - (freed[index] ?? 0));
      if (tried.has(symmetryKey) || minVictimsFor(rest, maxFreedFrom[position + 1] ?? []) >= size) continue;
      tried.add(symmetryKey);
      triesLeft -= 1;
      const others = TentativeChanges.whatIf(problem.fleet, (tentative) => {
        tentative.remove(candidate.instances);
        return choose(size - 1, position + 1, rest);
      });
      if (others) return [candidate, ...others];
    }
    return undefined;
  }

  for (let size = 1; size <= items.length && triesLeft > 0; size++) {
    const victims = choose(size, 0, problem.deficit?.amounts ?? []);
    if (victims) return victims;
  }
  return undefined;
}
