import type { InstanceEntity, Outcome, Release } from '@berth/contracts';
import type { Workload } from '@berth/fleet';
import { retire } from '../occupancy.ts';
import type { Transaction } from '../transaction.ts';
import { trespass } from './ownership.ts';

export function release(request: Release, transaction: Transaction): Outcome {
  const workload = transaction.fleet.workload(request.workload);
  if (!workload) return { status: 'released', instances: [] };
  const forbidden = trespass(workload, request.tenant);
  if (forbidden) return forbidden;
  const instances = namedBy(request, workload);
  if (!request.dryRun) for (const instance of instances) retire(instance, transaction);
  return { status: 'released', instances: instances.map(({ instance }) => instance) };
}

/** The instances that a release would end, in order. */
export function namedBy(request: Release, { instances }: Workload): InstanceEntity[] {
  const numbers = [...new Set(request.instances ?? instances.keys())].sort((a, b) => a - b);
  return numbers.flatMap((number) => instances.get(number) ?? []);
}
