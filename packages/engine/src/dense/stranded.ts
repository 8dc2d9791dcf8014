import { type Reach, reachesIn, widen } from './reach.ts';
import type { Room } from './room.ts';
import { type Valuation, worthOf } from './valuation.ts';

/**
 * The worth of the free capacity that the mix can't use, as the mean of two views. One request alone sees pieces
 * that are too small for it; only a run of them sees that one class will be gone long before another.
 */
export function strandedIn(room: Room, { prices, stakes, shares }: Valuation): number {
  const reaches = reachesIn(room);
  const byClass = room.profile.classes.map((name) => prices.get(name) ?? 0);
  let byOne = 0;
  for (const { order, amounts } of reaches) byOne += (stakes[order.shape] ?? 0) * worthOf(amounts, byClass);
  const byMany = worthOf(usableByMany(reaches, shares, byClass.length), byClass);
  return worthOf(room.free(), byClass) - (byOne + byMany) / 2;
}

/** By class: how much the shapes that ask for it would take, in their proportions, before any class ran out. */
function usableByMany(reaches: readonly Reach[], shares: readonly number[], classes: number): number[] {
  const reachable: number[] = new Array(classes).fill(0);
  for (const { amounts } of reaches) widen(reachable, amounts);
  return reachable.map((_, column) => {
    const drawn = meanDraw(reaches, shares, column, classes);
    const rounds = Math.min(
      ...drawn.map((amount, other) => (amount ? (reachable[other] ?? 0) / amount : Infinity)),
    );
    return drawn[column] ? rounds * drawn[column] : 0;
  });
}

function meanDraw(
  reaches: readonly Reach[],
  shares: readonly number[],
  asked: number,
  classes: number,
): number[] {
  const drawn: number[] = new Array(classes).fill(0);
  for (const { order } of reaches) {
    if (!order.totals[asked]) continue;
    const share = shares[order.shape] ?? 0;
    for (let column = 0; column < classes; column++)
      drawn[column] = (drawn[column] ?? 0) + share * (order.totals[column] ?? 0);
  }
  return drawn;
}
