import { applied, type Outcome, refused } from '@berth/contracts';
import type { Transaction } from '../transaction.ts';
import { boot } from './boot.ts';
import type { ClaimedRequest } from './claimed.ts';
import { move } from './move.ts';
import { trespass } from './ownership.ts';
import { rebalance } from './rebalance.ts';
import { release } from './release.ts';
import { resize } from './resize.ts';
import { update } from './update.ts';

/** Undefined when the scheduler's decision no longer holds. */
export function serveRequest(claimed: ClaimedRequest, transaction: Transaction): Outcome | undefined {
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
  const forbidden = trespass(workload, request.tenant);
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
