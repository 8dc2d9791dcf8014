/**
 * Assigns partitions evenly to members, moving as few as possible from the members that `held` them. If two members
 * held the same partition, the earlier one keeps it. A member that must give some up keeps its lowest.
 */
export function assignSticky(partitionCount: number, held: ReadonlyArray<readonly number[]>): number[][] {
  const unassigned = new Set(Array(partitionCount).keys());
  const shares = held.map((partitions) => partitions.filter((partition) => unassigned.delete(partition)));
  const largestFirst = shares.toSorted((one, other) => other.length - one.length);
  const shareSize = (rank: number): number => Math.ceil((partitionCount - rank) / held.length);
  const surplus = largestFirst.flatMap((share, rank) => share.sort(ascending).splice(shareSize(rank)));
  const free = [...unassigned, ...surplus];
  for (const [rank, share] of largestFirst.entries()) {
    share.push(...free.splice(0, shareSize(rank) - share.length));
  }
  return shares.map((share) => share.sort(ascending));
}

function ascending(one: number, other: number): number {
  return one - other;
}
