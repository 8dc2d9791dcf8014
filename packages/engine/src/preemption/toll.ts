import { serialOf } from '@berth/fleet';
import type { Suspect } from './suspects.ts';

/**
 * What a set of victims costs, to be compared item by item: the highest priority, then their number, then their
 * age from the newest on. The start of a toll is a lower bound for it.
 */
export type Toll = readonly number[];

export function tollOf(victims: readonly Suspect[]): Toll {
  return [highestPriority(victims), victims.length, ...victims.map(ageOf).sort((a, b) => a - b)];
}

export function highestPriority(suspects: readonly Suspect[]): number {
  return suspects.reduce((highest, { priority }) => Math.max(highest, priority), Number.NEGATIVE_INFINITY);
}

export function ageOf({ instance }: Suspect): number {
  return -serialOf(instance);
}

export function isCheaper(a: Toll, b: Toll): boolean {
  const index = a.findIndex((value, place) => value !== b[place]);
  if (index < 0) return a.length < b.length;
  return (a[index] ?? 0) < (b[index] ?? Number.NEGATIVE_INFINITY);
}
