import type { OpenBatch, Progress, Source, WindowEntity } from '@berth/contracts';

/** How far a scheduler reads past its oldest unsettled request in one partition. It bounds the window. */
export const MOST_OPEN_REQUESTS = 4096;
export const MOST_OPEN_BATCHES = 256;

export function isSettled(window: WindowEntity, offset: number, index?: number): boolean {
  if (includes(window, offset)) return true;
  if (index === undefined) return false;
  const batch = openBatch(window, offset);
  return batch !== undefined && includes(batch, index);
}

export function openBatch({ batches }: WindowEntity, offset: number): OpenBatch | undefined {
  return batches?.find((batch) => batch.offset === offset);
}

/** Whether a batch there would keep the window within its bound, and is not inside another. */
export function canOpen({ batches = [] }: WindowEntity, { index }: Source): boolean {
  return index === undefined && batches.length < MOST_OPEN_BATCHES;
}

export function withOpened(window: WindowEntity, batch: OpenBatch): WindowEntity {
  return { ...window, batches: [...(window.batches ?? []), batch] };
}

/**
 * The window after one more request; undefined if that would take it past its bound, or if it is a boot of no open
 * batch. A batch is settled with its last boot.
 */
export function withSettled(window: WindowEntity, { from, offset, index }: Source): WindowEntity | undefined {
  if (index !== undefined) {
    const batch = openBatch(window, offset);
    if (!batch || index >= batch.boots) return undefined;
    const next = including(batch, index, index);
    if (next.floor < next.boots)
      return { ...window, batches: window.batches?.map((other) => (other === batch ? next : other)) };
  }
  const { batches, ...next } = including(window, from, offset);
  if (next.settled.length > MOST_OPEN_REQUESTS) return undefined;
  const open = batches?.filter((batch) => !includes(next, batch.offset));
  return open?.length ? { ...next, batches: open } : next;
}

function includes({ floor, settled }: Progress, number: number): boolean {
  return (
    number < floor || (settled[firstReaching(settled, number)]?.[0] ?? Number.POSITIVE_INFINITY) <= number
  );
}

function including<Kind extends Progress>(progress: Kind, from: number, to: number): Kind {
  const { floor, settled } = progress;
  const start = firstReaching(settled, from - 1);
  let [first, last, end] = [from, to, start];
  for (let range = settled[end]; range && range[0] <= to + 1; range = settled[++end]) {
    [first, last] = [Math.min(first, range[0]), Math.max(last, range[1])];
  }
  if (first <= floor) return { ...progress, floor: Math.max(floor, last + 1), settled: settled.slice(end) };
  return { ...progress, settled: settled.toSpliced(start, end - start, [first, last]) };
}

/** The index of the first range that ends at or after the number. */
function firstReaching(settled: Progress['settled'], number: number): number {
  let [low, high] = [0, settled.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((settled[middle]?.[1] ?? number) < number) low = middle + 1;
    else high = middle;
  }
  return low;
}
