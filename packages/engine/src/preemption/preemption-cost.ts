import { sumOf } from '@berth/base';
import { claimSerialOf, evictionCeilingOf, type Host, type Needs } from '@berth/state';
import { Deficit, minVictimsFor } from './deficit.ts';
import type { InstanceTable } from './instance-table.ts';
import type { VictimCandidate, VictimCriteria } from './victim-candidates.ts';

/**
 * The cost of a set of victims, compared lexicographically: highest priority, then number of instances and of gangs, then the further
 * NUMA nodes that the request would span, then the victims' ages from the newest on. A prefix of a cost is a lower
 * bound for it.
 */
type PreemptionCost = readonly number[];

export function preemptionCostOf(victims: readonly VictimCandidate[], furtherNodes = 0): PreemptionCost {
  const gangs = victims.filter(({ instances }) => instances.length > 1).length;
  const loss = sumOf(victims, ({ instances }) => instances.length) + gangs / (gangs + 1);
  return [highestPriority(victims), loss, furtherNodes, ...victims.map(ageOf).sort((a, b) => a - b)];
}

export function highestPriority(candidates: readonly VictimCandidate[]): number {
  return candidates.reduce((highest, { priority }) => Math.max(highest, priority), Number.NEGATIVE_INFINITY);
}

/** A number that orders instances by age: larger is older. It is not a duration. */
export function ageOf({ instance }: Pick<VictimCandidate, 'instance'>): number {
  return -claimSerialOf(instance);
}

export function isCheaper(a: PreemptionCost, b: PreemptionCost): boolean {
  for (let index = 0; index < a.length && index < b.length; index++)
    if (a[index] !== b[index]) return (a[index] as number) < (b[index] as number);
  return a.length < b.length;
}

export interface CostBound {
  /** No set of victims for this host costs less. */
  readonly cost: PreemptionCost;
  /** The age of an instance whose eviction alone would meet the bound, judging by amounts only. */
  readonly likelyVictimAge?: number;
}

/**
 * A lower bound on the preemption cost, or undefined if no victims could free enough. It reads only amounts on this
 * host, so it can be cached until the host changes.
 */
export function costBoundOn(
  host: Host,
  table: InstanceTable,
  needs: Needs,
  { waitsForEnds, priorityFloor }: VictimCriteria,
  hasRemoteVictims: boolean,
): CostBound | undefined {
  const { amounts, classes } = new Deficit(host, needs);
  if (hasRemoteVictims && amounts.length === 0) return { cost: [] };
  const { priorities, ages } = table;
  const columns = classes.map((resourceClass) => table.freedAmounts(resourceClass));
  // The first `end` instances are those up to the lowest priority at which enough could be freed.
  let end = 1;
  for (let index = 0; index < columns.length; index++)
    end = Math.max(end, countToCover(amounts[index] as number, columns[index] as number[]));
  const highest = priorities[end - 1];
  if (highest === undefined || (!waitsForEnds && highest >= evictionCeilingOf(needs.rank))) return undefined;
  const priority = Math.max(priorityFloor, highest);
  while (end < priorities.length && (priorities[end] as number) <= priority) end++;

  const maxFreed = columns.map((column) => maxOfFirst(column, end));
  const count = Math.max(1, minVictimsFor(amounts, maxFreed));
  if (hasRemoteVictims) return { cost: [priority, count] };

  // Find the newest instance that could be one of `count` victims if all the others freed the maximum.
  let newest = -1;
  for (let row = 0; row < end; row++) {
    let qualifies = newest < 0 || (ages[row] as number) < (ages[newest] as number);
    for (let index = 0; qualifies && index < columns.length; index++) {
      const others = (count - 1) * (maxFreed[index] as number);
      qualifies = ((columns[index] as number[])[row] as number) + others >= (amounts[index] as number);
    }
    if (qualifies) newest = row;
  }
  if (newest < 0) return { cost: [priority, count + 1] };
  return {
    cost: [priority, count, 0, ages[newest] as number],
    likelyVictimAge: count === 1 ? ages[newest] : undefined,
  };
}

/** How many leading instances it takes to free `lacking`; one more than there are if all of them free too little. */
function countToCover(lacking: number, freedAmounts: readonly number[]): number {
  let freed = 0;
  for (let row = 0; row < freedAmounts.length; row++) {
    freed += freedAmounts[row] as number;
    if (freed >= lacking) return row + 1;
  }
  return freedAmounts.length + 1;
}

function maxOfFirst(freedAmounts: readonly number[], end: number): number {
  let maxFreed = 0;
  for (let row = 0; row < end; row++) maxFreed = Math.max(maxFreed, freedAmounts[row] as number);
  return maxFreed;
}
