import type { TenantDocument, TenantFilters } from '@berth/api';
import type { Principal } from '@berth/base/principal';
import { type Fleet, TenantAccount, tenantDocument } from '@berth/state';
import { NotFound } from '../http/http-error.ts';
import type { Selection } from '../http/pagination.ts';
import { matchesSearch } from './lists.ts';

/** For a tenant's token, there is at most that tenant. */
export function tenantsMatching(
  { parent, search }: TenantFilters,
  { tenant }: Principal,
  fleet: Fleet,
): Selection<TenantAccount> {
  const own = tenant === undefined ? undefined : fleet.tenants.find(tenant);
  const items = tenant === undefined ? fleet.tenants.all() : own ? [withoutRelatives(own)] : [];
  return {
    items,
    matches: ({ name = '', settings }) =>
      matchesSearch(name, search) && (parent === undefined || settings?.parent === parent),
  };
}

export function tenantNamed(name: string, { tenant }: Principal, fleet: Fleet): TenantDocument {
  const account = (tenant ?? name) === name && fleet.tenants.find(name);
  if (!account) throw new NotFound('tenant', name);
  return tenantDocument(tenant === undefined ? account : withoutRelatives(account), fleet);
}

/** A copy with no parent, and nothing of the tenants below it. Recent use is kept only as a sum with theirs. */
function withoutRelatives(account: TenantAccount): TenantAccount {
  const { name, settings, quota, limit, children, recentUse } = account;
  const own = Object.assign(new TenantAccount(name), {
    settings: settings && { ...settings, parent: undefined },
    quota,
    limit,
    recentUse: children.size === 0 ? recentUse : undefined,
  });
  for (const [kind, resourceClass, amount] of account.entries()) {
    let rest = amount;
    for (const child of children) rest -= child.amountOf(kind, resourceClass);
    if (rest > 0) own.sums[kind].set(resourceClass, rest);
  }
  return own;
}
