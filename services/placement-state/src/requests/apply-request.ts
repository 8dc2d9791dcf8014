import { applied, type Request, type RequestOf, type ResultBody, refused } from '@berth/api';
import {
  checkRequestAge,
  type Fleet,
  instanceNumbersOf,
  lookUpWorkload,
  notOwned,
  type RequestClaim,
  type Workload,
} from '@berth/state';
import { releaseInstances } from '../lifecycle/instances.ts';
import { withWarnings } from '../transaction/new-violations.ts';
import { currentResult, releasedResult } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { boot } from './boot.ts';
import type { ClaimedRequest, RequestOutcome } from './claimed-request.ts';
import { move } from './move.ts';
import { cancelRebalances, rebalance } from './rebalance.ts';
import { resize } from './resize.ts';
import { update } from './update.ts';

export function applyRequest(claimed: ClaimedRequest, transaction: Transaction): RequestOutcome {
  const claim = unlessExpired(claimed.claim, transaction);
  const result = dispatch(claim === claimed.claim ? claimed : { ...claimed, claim }, transaction);
  // The scheduler's reason for an unknown provider also suggests a similar name.
  if (claim.type !== 'refusal' || claim.reason.code !== 'unknown-provider') return result;
  return result.status === 'refused' && result.reason?.code === claim.reason.code
    ? { ...result, reason: claim.reason }
    : result;
}

/** A claim can itself lie unread for long, so the scheduler's check of the request's age is not enough. */
function unlessExpired(claim: RequestClaim, { time, fleet }: Transaction): RequestClaim {
  if (claim.type === 'referral' || claim.type === 'invalid') return claim;
  const reason = checkRequestAge(claim.source, time, fleet.policy);
  return reason ? { type: 'refusal', source: claim.source, request: claim.request, reason } : claim;
}

function dispatch(claimed: ClaimedRequest, transaction: Transaction): RequestOutcome {
  const { request } = claimed;
  if (request.type === 'boot')
    return withTenantWarning(boot({ ...claimed, request }, transaction), request, transaction.fleet);
  if (request.type === 'rebalance') return rebalance({ ...claimed, request }, transaction);
  if (request.type === 'rebalance.cancel') return cancelRebalances(request, transaction);
  if (request.type === 'batch') return applied();
  const { workload, reason } = lookUpWorkload(request, transaction.fleet);
  if (reason) return { status: 'refused', reason };
  if (!workload) {
    const isAnothers =
      transaction.fleet.workload(request.workload) ?? transaction.fleet.qualifiedKeysOf(request.workload).size;
    if (isAnothers && !request.tenantOnly) return { status: 'refused', reason: notOwned(request) };
    return request.type === 'release'
      ? { status: 'released', instances: [] }
      : refused('unknown-workload', `no workload is named ${request.workload}`);
  }
  const { managedBy } = workload.entity.definition;
  if (managedBy !== undefined)
    return refused('forbidden', `workload ${request.workload} is managed by ${managedBy}: change it there`);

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

/** A misspelt tenant would otherwise escape its limit unnoticed. */
function withTenantWarning(
  result: RequestOutcome,
  { tenant, tenantOnly }: RequestOf<'boot'>,
  { tenants }: Fleet,
): RequestOutcome {
  const isUnset = tenant !== undefined && tenants.set.size > 0 && !tenants.find(tenant)?.settings;
  if (!isUnset || tenantOnly || result.status === 'rejected' || result.status === 'invalid') return result;
  return withWarnings(result, [`no tenant named ${tenant} is set, so it has no quota and no limit`]);
}

/** The result for a repeat of a request that was accepted when `arrivals` workloads had been created. */
export function resultOfRepeat(request: Request, arrivals: number, fleet: Fleet): ResultBody {
  if (!('workload' in request)) return applied();
  const { workload, reason } = lookUpWorkload(request, fleet);
  if (reason?.code === 'conflict') return { status: 'refused', reason };
  const isGone =
    !workload ||
    workload.entity.arrival > arrivals ||
    (request.type === 'release' && instancesToRelease(request, workload).length === 0);
  return isGone ? { status: 'released' } : currentResult(workload);
}

function release(request: RequestOf<'release'>, workload: Workload, transaction: Transaction): ResultBody {
  const instances = instancesToRelease(request, workload);
  const result = releasedResult(workload, instances);
  if (!request.dryRun) releaseInstances(workload, instances, transaction);
  return result;
}

/** The numbers of the instances that a release would delete, sorted. */
function instancesToRelease({ instances }: RequestOf<'release'>, workload: Workload): number[] {
  const named = instances && new Set(instances);
  return instanceNumbersOf(workload).filter((number) => named?.has(number) ?? true);
}
