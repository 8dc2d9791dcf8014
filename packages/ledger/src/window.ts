import type { Source, WindowEntity } from '@berth/contracts';

/** How far a scheduler reads past its oldest unsettled request in one partition. It bounds the window. */
export const MOST_OPEN_REQUESTS = 4096;

export function isSettled({ floor, settled }: WindowEntity, offset: number): boolean {
  return (
    offset < floor || (settled[firstReaching(settled, offset)]?.[0] ?? Number.POSITIVE_INFINITY) <= offset
  );
}

/** The window after one more request; undefined if that would take it past its bound. */
export function withSettled(window: WindowEntity, { from, offset }: Source): WindowEntity | undefined {
  const { floor, settled } = window;
  const start = firstReaching(settled, from - 1);
  let [first, last, end] = [from, offset, start];
  for (let range = settled[end]; range && range[0] <= offset + 1; range = settled[++end]) {
    [first, last] = [Math.min(first, range[0]), Math.max(last, range[1])];
  }
  if (first <= floor) return { ...window, floor: Math.max(floor, last + 1), settled: settled.slice(end) };
  if (end === start && settled.length >= MOST_OPEN_REQUESTS) return undefined;
  return { ...window, settled: settled.toSpliced(start, end - start, [first, last]) };
}

/** The index of the first range that ends at or after the offset. */
function firstReaching(settled: WindowEntity['settled'], offset: number): number {
  let [low, high] = [0, settled.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((settled[middle]?.[1] ?? offset) < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}
