import type { InstanceEntity } from '@berth/contracts';
import type { Host, Needs } from '@berth/fleet';
import { Deficit } from './deficit.ts';
import type { Roll } from './roll.ts';
import type { Warrant } from './suspects.ts';
import type { Toll } from './toll.ts';

export interface Bound {
  /** No eviction on the host costs less. */
  readonly toll: Toll;
  /** One whose leaving alone would cost just that, if amounts are all that matters. */
  readonly likely?: InstanceEntity;
}

/** By amounts alone, and from the host alone, so that it can be kept. Undefined when no eviction could do. */
export function boundOn(
  host: Host,
  roll: Roll,
  needs: Needs,
  { anyone, floor }: Warrant,
  reachesFar: boolean,
): Bound | undefined {
  const { amounts, classes } = new Deficit(host, needs);
  if (reachesFar && amounts.length === 0) return { toll: [] };
  const { priorities, ages } = roll;
  const columns = classes.map((resourceClass) => roll.reliefs(resourceClass));
  let end = 1;
  for (let index = 0; index < columns.length; index++)
    end = Math.max(end, countToCover(amounts[index] as number, columns[index] as number[]));
  const highest = priorities[end - 1];
  if (highest === undefined || (!anyone && highest >= needs.rank.priority)) return undefined;
  const ceiling = anyone ? 0 : Math.max(floor, highest);
  while (end < priorities.length && (anyone || (priorities[end] as number) <= ceiling)) end++;

  const most = columns.map((column) => greatestOf(column, end));
  let count = 1;
  for (let index = 0; index < most.length; index++)
    count = Math.max(count, Math.ceil((amounts[index] as number) / (most[index] as number)));
  if (reachesFar) return { toll: [ceiling, count] };

  // The newest that could be among so few victims, if the others were all the largest.
  let newest = -1;
  for (let row = 0; row < end; row++) {
    let isAble = newest < 0 || (ages[row] as number) < (ages[newest] as number);
    for (let index = 0; isAble && index < columns.length; index++) {
      const others = (count - 1) * (most[index] as number);
      isAble = ((columns[index] as number[])[row] as number) + others >= (amounts[index] as number);
    }
    if (isAble) newest = row;
  }
  if (newest < 0) return { toll: [ceiling, count + 1] };
  return {
    toll: [ceiling, count, ages[newest] as number],
    likely: count === 1 ? roll.instances[newest] : undefined,
  };
}

/** How many, from the first on, free that much. One more than there are, if all of them don't. */
function countToCover(lacking: number, reliefs: readonly number[]): number {
  let freed = 0;
  for (let row = 0; row < reliefs.length; row++) {
    freed += reliefs[row] as number;
    if (freed >= lacking) return row + 1;
  }
  return reliefs.length + 1;
}

function greatestOf(reliefs: readonly number[], end: number): number {
  let most = 0;
  for (let row = 0; row < end; row++) most = Math.max(most, reliefs[row] as number);
  return most;
}
