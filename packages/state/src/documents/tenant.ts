import type { TenantDocument } from '@berth/api';
import { weightedShareOf } from '../checks/fair-share.ts';
import type { Fleet } from '../fleet/fleet.ts';
import { addAmounts, INSTANCES, resourcesOf, type TenantAccount } from '../model/tenant-account.ts';

export function tenantDocument(account: TenantAccount, fleet: Fleet): TenantDocument {
  const { name = '', settings, quota, limit, sums } = account;
  const borrowed = [...quota.keys()].map((each): [string, number] => [each, account.borrowedOf(each)]);
  const waiting = addAmounts(new Map(sums.waiting), sums.restarting);
  return {
    tenant: name,
    set: settings !== undefined,
    parent: settings?.parent,
    weight: settings?.weight ?? 1,
    quota: resourcesOf(quota),
    limit: resourcesOf(limit),
    used: resourcesOf(sums.placed),
    borrowed: resourcesOf(new Map(borrowed.filter(([, amount]) => amount > 0))),
    admitted: resourcesOf(addAmounts(new Map(sums.placed), sums.restarting)),
    waiting: resourcesOf(waiting),
    booked: resourcesOf(sums.booked),
    instances: account.amountOf('placed', INSTANCES),
    waitingInstances: waiting.get(INSTANCES) ?? 0,
    share: weightedShareOf(account, fleet),
  };
}
