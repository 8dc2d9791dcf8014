import { applied, type Outcome, refused } from '@berth/contracts';
import type { Transaction } from '../transaction.ts';
import { boot } from './boot.ts';
import type { Matter } from './matter.ts';
import { move } from './move.ts';
import { trespass } from './ownership.ts';
import { rebalance } from './rebalance.ts';
import { release } from './release.ts';
import { resize } from './resize.ts';
import { update } from './update.ts';

/** Undefined when the scheduler's decision no longer holds. */
export function serveRequest(matter: Matter, transaction: Transaction): Outcome | undefined {
  const { request } = matter;
  if (request.type === 'boot') return boot({ ...matter, request }, transaction);
  if (request.type === 'rebalance') return rebalance({ ...matter, request }, transaction);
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
      return update({ ...matter, request }, workload, transaction);
    case 'move':
      return move({ ...matter, request }, workload, transaction);
    case 'resize':
      return resize({ ...matter, request }, workload, transaction);
  }
}
