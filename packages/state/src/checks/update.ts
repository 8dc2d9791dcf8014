import { type Definition, definitionOf, type RequestOf } from '@berth/api';
import type { Workload } from '../fleet/fleet.ts';

export interface UpdatePlan {
  readonly definition: Definition;
  /** Instance numbers. */
  readonly toAdd: readonly number[];
  /** How many instances must go. placement-state chooses them. */
  readonly surplus: number;
}

/** The numbers of all of a workload's instances, placed or waiting, in order. */
export function instanceNumbersOf({ instances, waits }: Workload): number[] {
  const waiting = [...waits.values()].flatMap((wait) => wait.instances);
  return [...instances.keys(), ...waiting].sort((a, b) => a - b);
}

/** Whether the workload's boot is still waiting, with no instance placed. */
export function isBootWaiting({ waits }: Workload): boolean {
  return [...waits.values()].some(({ whole }) => whole);
}

export function planUpdate(update: RequestOf<'update'>, workload: Workload): UpdatePlan {
  const current = workload.entity.definition;
  const { priority = current.priority, preemptible = current.preemptible, movable = current.movable } = update;
  const numbers = instanceNumbersOf(workload);
  const count = update.count ?? numbers.length;
  const taken = new Set(numbers);
  const toAdd: number[] = [];
  for (let number = 0; numbers.length + toAdd.length < count; number++) {
    if (!taken.has(number)) toAdd.push(number);
  }
  return {
    definition: definitionOf({ ...current, count, priority, preemptible, movable }),
    toAdd,
    surplus: Math.max(0, numbers.length - count),
  };
}
