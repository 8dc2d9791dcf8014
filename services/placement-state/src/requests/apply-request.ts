import { applied, type Request, type RequestOf, type ResultBody, refused } from '@berth/api';
import { type Fleet, instanceNumbersOf, type Workload } from '@berth/state';
import { releaseInstances } from '../lifecycle/instances.ts';
import type { EarlierRequest } from '../transaction/receipts.ts';
import { checkTenant, currentResult } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { boot } from './boot.ts';
import type { ClaimedRequest, RequestOutcome } from './claimed-request.ts';
import { move } from './move.ts';
import { rebalance } from './rebalance.ts';
import { resize } from './resize.ts';
import { update } from './update.ts';

export function applyRequest(claimed: ClaimedRequest, transaction: Transaction): RequestOutcome {
  const { request } = claimed;
  if (request.type === 'boot') return boot({ ...claimed, request }, transaction);
  if (request.type === 'rebalance') return rebalance({ ...claimed, request }, transaction);
  if (request.type === 'batch') return applied();
  const workload = transaction.fleet.workload(request.workload);
  if (!workload) {
    return request.type === 'release'
      ? { status: 'released', instances: [] }
      : refused('unknown-workload', `no workload is named ${request.workload}`);
  }
  const forbidden = checkTenant(workload, request.tenant);
  if (forbidden) return forbidden;
  switch (request.type) {
    case 'release':
      return release(request, workload, transaction);
    case 'update':
      return update({ ...claimed, request }, workload, transaction);
    case 'move':
      return move({ ...claimed, request }, workload, transaction);
    case 'resize':
      return resize({ ...claimed, request }, workload, transaction);
  }
}

/** The result for a request whose id has been used before. It changes nothing. */
export function repeatedResult(
  request: Request,
  { sameContent, refusal, arrivals }: EarlierRequest,
  fleet: Fleet,
): ResultBody {
  if (!sameContent) {
    const about = 'workload' in request ? ` about ${request.workload}` : '';
    return refused('conflict', `the id ${request.id} was already used for another request${about}; use a new id`);
  }
  if (refusal) {
    return {
      ...refused(refusal, `the request with this id was refused before; use a new id to try again`),
      repeat: true,
    };
  }
  if (!('workload' in request)) return { ...applied(), repeat: true };
  const workload = fleet.workload(request.workload);
  const isGone =
    !workload ||
    workload.entity.arrival > arrivals ||
    checkTenant(workload, request.tenant) ||
    (request.type === 'release' && instancesToRelease(request, workload).length === 0);
  return { ...(isGone ? { status: 'released' } : currentResult(workload)), repeat: true };
}

function release(request: RequestOf<'release'>, workload: Workload, transaction: Transaction): ResultBody {
  const instances = instancesToRelease(request, workload);
  if (!request.dryRun) releaseInstances(workload, instances, transaction);
  return { status: 'released', instances };
}

/** The numbers of the instances that a release would delete, sorted. */
function instancesToRelease({ instances }: RequestOf<'release'>, workload: Workload): number[] {
  const named = instances && new Set(instances);
  return instanceNumbersOf(workload).filter((number) => named?.has(number) ?? true);
}
