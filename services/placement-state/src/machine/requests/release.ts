import type { Outcome, RequestOf } from '@berth/contracts';
import { numbersOf, type Workload } from '@berth/fleet';
import { releaseInstances } from '../lifecycle/waits.ts';
import type { Transaction } from '../transaction.ts';

export function release(
  request: RequestOf<'release'>,
  workload: Workload,
  transaction: Transaction,
): Outcome {
  const instances = namedBy(request, workload);
  if (!request.dryRun) releaseInstances(workload, instances, transaction);
  return { status: 'released', instances };
}

/** The instances that a release would end, in order. */
export function namedBy({ instances }: RequestOf<'release'>, workload: Workload): number[] {
  const named = instances && new Set(instances);
  return numbersOf(workload).filter((number) => named?.has(number) ?? true);
}
