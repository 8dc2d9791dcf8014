import type { WaitEntity } from '@berth/contracts';
import type { Workload } from '@berth/fleet';
import type { Transaction } from '../transaction.ts';
import { endIfEmpty, retire } from './occupancy.ts';

/** For a wait whose size has changed: what was held for it, and said of it, is out of date. */
export function reshape(wait: WaitEntity, instances: readonly number[], transaction: Transaction): void {
  transaction.remove(wait);
  if (instances.length === 0) return;
  const due = wait.reservation ? true : wait.due;
  transaction.put({ ...wait, instances, due, reservation: undefined, obstacle: undefined });
}

/** Ends the instances of these numbers, placed or waiting, and the workload with its last one. */
export function releaseInstances(
  workload: Workload,
  numbers: readonly number[],
  transaction: Transaction,
): void {
  const name = workload.entity.workload;
  const ending = new Set(numbers);
  for (const wait of [...workload.waits.values()]) {
    const left = wait.instances.filter((number) => !ending.has(number));
    if (left.length < wait.instances.length) reshape(wait, left, transaction);
  }
  for (const number of numbers) {
    const instance = workload.instances.get(number);
    if (instance) retire(instance, transaction);
  }
  endIfEmpty(name, transaction);
}
