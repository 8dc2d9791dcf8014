import { type Definition, definitionOf, type RequestOf } from '@berth/contracts';
import type { Workload } from '../fleet.ts';

export interface Revision {
  readonly definition: Definition;
  /** The numbers of the instances to add, or to release. */
  readonly growth: readonly number[];
  readonly surplus: readonly number[];
}

/** The numbers of all of a workload's instances, placed or waiting, in order. */
export function numbersOf({ instances, waits }: Workload): number[] {
  const waiting = [...waits.values()].flatMap((wait) => wait.instances);
  return [...instances.keys(), ...waiting].sort((a, b) => a - b);
}

/** Whether its boot still waits, all or none. */
export function isUnplaced({ waits }: Workload): boolean {
  return [...waits.values()].some(({ whole }) => whole);
}

export function revisionBy(update: RequestOf<'update'>, workload: Workload): Revision {
  const present = workload.entity.definition;
  const {
    count = present.count,
    priority = present.priority,
    preemptible = present.preemptible,
    movable = present.movable,
  } = update;
  const numbers = numbersOf(workload);
  const wanted = update.count ?? numbers.length;
  const taken = new Set(numbers);
  const growth: number[] = [];
  for (let number = 0; numbers.length + growth.length < wanted; number++) {
    if (!taken.has(number)) growth.push(number);
  }
  return {
    definition: definitionOf({ ...present, count, priority, preemptible, movable }),
    growth,
    surplus: numbers.slice(wanted),
  };
}
