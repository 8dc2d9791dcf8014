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

export function ageOf({ instance }: Pick<Suspect, 'instance'>): number {
  return -serialOf(instance);
}

export function isCheaper(a: Toll, b: Toll): boolean {
  for (let index = 0; index < a.length && index < b.length; index++)
    if (a[index] !== b[index]) return (a[index] as number) < (b[index] as number);
  return a.length < b.length;
}
