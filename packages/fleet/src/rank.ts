import { priorityOf, type WaitEntity, type WorkloadEntity } from '@berth/contracts';

/** A place in line. What is not waiting comes last among its priority. */
export interface Rank {
  readonly priority: number;
  readonly arrival: number;
  readonly instance: number;
}

export function lastAmong(priority: number): Rank {
  return { priority, arrival: Number.MAX_SAFE_INTEGER, instance: 0 };
}

/** An instance that lost its place keeps its workload's arrival. */
export function rankOf({ instances }: WaitEntity, { definition, arrival }: WorkloadEntity): Rank {
  return { priority: priorityOf(definition), arrival, instance: instances[0] ?? 0 };
}

export function inLine(a: Rank, b: Rank): number {
  return b.priority - a.priority || a.arrival - b.arrival || a.instance - b.instance;
}
