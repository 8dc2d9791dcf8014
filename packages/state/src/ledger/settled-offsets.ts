import type { RequestSource } from '../formats/claims.ts';
import type { OpenBatch, SettledRanges, WindowEntity } from '../formats/entities.ts';

/** How many unsettled requests of a partition a scheduler may read. This bounds the `window` entity. */
export const MAX_OPEN_REQUESTS = 4096;
export const MAX_OPEN_BATCHES = 256;

export function isSettled(window: WindowEntity, offset: number, index?: number): boolean {
  if (includes(window, offset)) return true;
  if (index === undefined) return false;
  const batch = findOpenBatch(window, offset);
  return batch !== undefined && includes(batch, index);
}

/** Whether a claim can still settle this request. Once a batch is open, only its boots take claims. */
export function needsClaim(window: WindowEntity, { offset, index }: RequestSource): boolean {
  return !isSettled(window, offset, index) && (index !== undefined || !findOpenBatch(window, offset));
}

export function findOpenBatch({ batches }: WindowEntity, offset: number): OpenBatch | undefined {
  return batches?.find((batch) => batch.offset === offset);
}

/** Whether a batch may open here: the window is below its limit, and the request is not itself inside a batch. */
export function canOpenBatch({ batches = [] }: WindowEntity, { index }: RequestSource): boolean {
  return index === undefined && batches.length < MAX_OPEN_BATCHES;
}

export function withOpenBatch(window: WindowEntity, batch: OpenBatch): WindowEntity {
  return { ...window, batches: [...(window.batches ?? []), batch] };
}

/**
 * The window with one more request settled. Returns undefined if the window would exceed its limit, or if the request
 * is a boot of a batch that is not open. A batch is settled together with its last boot.
 */
export function withSettled(window: WindowEntity, { from, offset, index }: RequestSource): WindowEntity | undefined {
  if (index !== undefined) {
    const batch = findOpenBatch(window, offset);
    if (!batch || index >= batch.boots) return undefined;
    const next = { ...batch, ...withRange(batch, index, index) };
    if (next.floor < next.boots)
      return { ...window, batches: window.batches?.map((other) => (other === batch ? next : other)) };
  }
  const { floor, settled } = withRange(window, from, offset);
  if (settled.length > MAX_OPEN_REQUESTS) return undefined;
  const next: WindowEntity = { type: 'window', partition: window.partition, floor, settled };
  const open = window.batches?.filter((batch) => !includes(next, batch.offset));
  return open?.length ? { ...next, batches: open } : next;
}

function includes({ floor, settled }: SettledRanges, number: number): boolean {
  return number < floor || (settled[firstRangeEndingFrom(settled, number)]?.[0] ?? Number.POSITIVE_INFINITY) <= number;
}

function withRange({ floor, settled }: SettledRanges, from: number, to: number): SettledRanges {
  const start = firstRangeEndingFrom(settled, from - 1);
  let [first, last, end] = [from, to, start];
  for (let range = settled[end]; range && range[0] <= to + 1; range = settled[++end]) {
    [first, last] = [Math.min(first, range[0]), Math.max(last, range[1])];
  }
  if (first <= floor) return { floor: Math.max(floor, last + 1), settled: settled.slice(end) };
  return { floor, settled: settled.toSpliced(start, end - start, [first, last]) };
}

/** The index of the first range that ends at or after the number. */
function firstRangeEndingFrom(settled: SettledRanges['settled'], number: number): number {
  let [low, high] = [0, settled.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((settled[middle]?.[1] ?? number) < number) low = middle + 1;
    else high = middle;
  }
  return low;
}
