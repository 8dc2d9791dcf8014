import { quote, type SharesDocument } from '@berth/api';
import type { Steps } from '@berth/base';
import { cellIdOf, type Fleet, instanceNumbersIn, uidOf, type WorkloadEntity } from '@berth/state';
import { HttpError, NotFound } from '../http/http-error.ts';

/** Agents delete the disks that it doesn't list, so it is never cut short. */
export function* poolSharesOf(name: string, fleet: Fleet, ledger: string): Steps<SharesDocument> {
  const pool = fleet.pools.get(name)?.root;
  if (!fleet.provider(name)?.tree) throw new NotFound('provider', name);
  if (!pool) throw new HttpError(404, 'not-found', `${quote(name)} is not a shared pool`);
  // Fencing gives up every share, and the disks may be all that is left of those instances.
  if (pool.condition.status === 'fenced') throw new HttpError(409, 'conflict', `${quote(name)} is fenced`);
  const shares: string[] = [];
  for (const holders of [pool.instances, fleet.waitsWithShareOf(name)]) {
    for (const holder of holders) {
      const workload = fleet.entity(holder.workload) as WorkloadEntity;
      for (const instance of instanceNumbersIn(holder)) shares.push(uidOf(workload, instance));
      yield;
    }
  }
  return { cell: cellIdOf(ledger), shares };
}
