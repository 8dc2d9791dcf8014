// What all three schedulers are given, and what each gives back. Times are seconds from the first arrival.
import { sumOf } from '@berth/base';

export interface Amounts {
  readonly cpus: number;
  readonly memoryMb: number;
}

/** A job's equal parts, which start together. Each lies on one node, and several may share a node. */
export interface Shape extends Amounts {
  readonly parts: number;
}

export interface Job {
  /** Its number in the log, which may repeat. */
  readonly id: string;
  readonly user: string;
  readonly submit: number;
  /** No scheduler reads this to decide. It is at most `limit`. */
  readonly runTime: number;
  readonly limit: number;
  /** Equal shapes are one object. */
  readonly shape: Shape;
}

export interface Trace {
  readonly nodes: readonly Amounts[];
  /** In the order of arrival. An empty fleet can hold each. */
  readonly jobs: readonly Job[];
}

export interface Run {
  readonly job: Job;
  readonly start: number;
  readonly end: number;
  /** The index of each part's node. */
  readonly nodes: readonly number[];
  /** False if the job was stopped early, and the work of this run was lost. */
  readonly completed: boolean;
}

export function cpusOf({ shape }: Job): number {
  return shape.parts * shape.cpus;
}

/** How many parts of this shape fit in the free amounts of one node. */
export function partsIn(free: Amounts, { cpus, memoryMb }: Amounts): number {
  if (free.cpus < cpus || free.memoryMb < memoryMb) return 0;
  return Math.floor(Math.min(free.cpus / cpus, memoryMb > 0 ? free.memoryMb / memoryMb : Number.POSITIVE_INFINITY));
}

export function partsInAll(free: readonly Amounts[], shape: Amounts): number {
  return sumOf(free, (node) => partsIn(node, shape));
}

/** Takes one part from each of the listed nodes or, with a sign of -1, gives it back. */
export function take(free: Amounts[], nodes: readonly number[], shape: Amounts, sign: 1 | -1 = 1): void {
  for (const node of nodes) free[node] = minus(free[node], shape, sign);
}

export function minus(free: Amounts, { cpus, memoryMb }: Amounts, times = 1): Amounts {
  return { cpus: free.cpus - times * cpus, memoryMb: free.memoryMb - times * memoryMb };
}
