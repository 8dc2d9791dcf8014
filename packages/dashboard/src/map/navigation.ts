import type { Spot } from './layout.ts';

/** Straying from the line counts for more than going along it, so that a key keeps to its row or column. */
const STRAYING = 4;

type Step = (spots: readonly Spot[], from: Spot) => Spot | undefined;

/** Where each key leads. The spots are in the order of their zones, racks and names. */
export const STEPS = new Map<string, Step>([
  ['ArrowLeft', towards(-1, 0)],
  ['ArrowRight', towards(1, 0)],
  ['ArrowUp', towards(0, -1)],
  ['ArrowDown', towards(0, 1)],
  ['PageUp', (spots, from) => firstOfRack(spots, spots[spots.findIndex(besides(from)) - 1])],
  ['PageDown', (spots, from) => spots[spots.findLastIndex(besides(from)) + 1]],
  ['Home', (spots) => spots[0]],
  ['End', (spots) => spots.at(-1)],
]);

function besides(spot: Spot): (other: Spot) => boolean {
  return ({ rack }) => rack === spot.rack;
}

function firstOfRack(spots: readonly Spot[], member: Spot | undefined): Spot | undefined {
  return member && spots.find(besides(member));
}

function towards(right: number, down: number): Step {
  return (spots, from) => {
    let nearest: Spot | undefined;
    let least = Number.POSITIVE_INFINITY;
    for (const spot of spots) {
      const [x, y] = [spot.x - from.x, spot.y - from.y];
      const along = x * right + y * down;
      const distance = along + STRAYING * Math.abs(x * down + y * right);
      if (along > 0 && distance < least) [nearest, least] = [spot, distance];
    }
    return nearest;
  };
}

export function spotAt(spots: readonly Spot[], pitch: number, x: number, y: number): Spot | undefined {
  return spots.find((spot) => x >= spot.x && x < spot.x + pitch && y >= spot.y && y < spot.y + pitch);
}
