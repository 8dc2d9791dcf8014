/**
 * Shares partitions evenly among members, given what each held, and moves as few as that allows. Where two
 * members held the same partition the earlier one keeps it. A member that must shrink keeps its lowest.
 */
export function assignSticky(partitionCount: number, held: ReadonlyArray<readonly number[]>): number[][] {
  const unclaimed = new Set(Array(partitionCount).keys());
  const shares = held.map((partitions) => partitions.filter((partition) => unclaimed.delete(partition)));
  const largestFirst = shares.toSorted((one, other) => other.length - one.length);
  const quota = (rank: number): number => Math.ceil((partitionCount - rank) / held.length);
  const surplus = largestFirst.flatMap((share, rank) => share.sort(ascending).splice(quota(rank)));
  const free = [...unclaimed, ...surplus];
  for (const [rank, share] of largestFirst.entries()) {
    share.push(...free.splice(0, quota(rank) - share.length));
  }
  return shares.map((share) => share.sort(ascending));
}

function ascending(one: number, other: number): number {
  return one - other;
}
