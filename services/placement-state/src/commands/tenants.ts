import { applied, type CommandOf, didYouMean, formatList, LIMITS, type ResultBody, refused } from '@berth/api';
import { sumOf } from '@berth/base';
import { capacityOf, type Fleet, type TenantAccount, type TenantEntity } from '@berth/state';
import { checkExistence } from '../transaction/results.ts';
import type { Transaction } from '../transaction/transaction.ts';
import { checkMergedSize, mergePatch } from './merge-patch.ts';
import { warningsAboutClasses } from './unknown-names.ts';

export function setTenant(command: CommandOf<'tenant.set'>, transaction: Transaction): ResultBody {
  const { fleet } = transaction;
  const { tenant, parent, quota, limit, weight } = command;
  const account = fleet.tenants.find(tenant);
  const patch = Object.entries({ parent, quota, limit, weight }).filter(([, value]) => value !== undefined);
  const settings = mergePatch<TenantEntity>(account?.settings ?? { type: 'tenant', tenant }, Object.fromEntries(patch));
  if (!account?.settings && fleet.tenants.set.size >= LIMITS.tenants)
    return {
      status: 'invalid',
      reason: { code: 'too-large', message: `a cell has at most ${LIMITS.tenants} tenants` },
    };
  const refusal =
    checkExistence(command, Boolean(account?.settings), `the tenant ${tenant}`) ??
    checkMergedSize('the tenant', settings) ??
    checkParent(settings, fleet);
  if (refusal) return refusal;
  transaction.putIfChanged(settings);
  return applied(warningsAbout(fleet.tenants.find(tenant) as TenantAccount, fleet));
}

/** Its workloads stay, and are then like those of any tenant that was never set. */
export function deleteTenant({ tenant }: CommandOf<'tenant.delete'>, transaction: Transaction): ResultBody {
  const { fleet } = transaction;
  const account = fleet.tenants.find(tenant);
  if (!account?.settings) return applied([`nothing changed: ${describeUnknown(tenant, fleet)}`]);
  const children = Array.from(account.children, ({ name }) => name as string).sort();
  if (children.length > 0) return refused('in-use', `tenant ${tenant} is the parent of ${formatList(children)}`);
  transaction.remove({ type: 'share', tenant });
  transaction.remove(account.settings);
  if (fleet.tenants.set.size === 0) transaction.remove({ type: 'share', tenant: null });
  return applied(account.isUnused ? [] : [`the workloads of ${tenant} stay, without a quota or a limit`]);
}

function checkParent({ tenant, parent }: TenantEntity, fleet: Fleet): ResultBody | undefined {
  if (parent === undefined) return undefined;
  const [above, own] = [fleet.tenants.find(parent), fleet.tenants.find(tenant)];
  if (parent === tenant || above?.lineage.some(({ name }) => name === tenant))
    return refused('conflict', `parent: ${tenant} would be its own ancestor`);
  if (!above?.settings) return refused('unknown-tenant', `parent: ${describeUnknown(parent, fleet)}`);
  const height = 1 + (own ? (own.subtree.at(-1) as TenantAccount).lineage.length - own.lineage.length : 0);
  if (above.lineage.length + height <= LIMITS.tenantLevels) return undefined;
  return refused('conflict', `parent: tenants nest at most ${LIMITS.tenantLevels} levels deep`);
}

function describeUnknown(tenant: string, { tenants }: Fleet): string {
  return `no tenant named ${tenant} is set${didYouMean(
    tenant,
    Array.from(tenants.set, ({ name }) => name as string),
  )}`;
}

function warningsAbout(account: TenantAccount, fleet: Fleet): string[] {
  const capacity = capacityOf(fleet, false);
  const { name: tenant, quota, limit } = account;
  const warnings: string[] = [];
  for (const [name, amount] of quota) {
    const [promised, available] = [fleet.tenants.promised.get(name) ?? 0, capacity.get(name) ?? 0];
    if (promised > available) warnings.push(`the quotas add up to ${promised} ${name}, and the fleet has ${available}`);
    if (amount > (limit.get(name) ?? amount)) warnings.push(`the quota of ${amount} ${name} is above the limit`);
  }
  for (const each of account.lineage) {
    for (const name of quota.keys()) {
      const below = sumOf(each.children, (child) => child.promisedOf(name));
      const max = Math.min(each.quota.get(name) ?? below, each.limit.get(name) ?? below);
      if (below > max) warnings.push(`the quotas under ${each.name} add up to ${below} ${name}, and it has ${max}`);
    }
  }
  return [
    ...warnings,
    ...warningsAboutClasses([...quota.keys(), ...limit.keys()], fleet),
    ...exceededLimitsOf(tenant, fleet),
  ];
}

/** Lowering a limit, a new parent and an adoption can each leave a tenant above a limit. */
export function exceededLimitsOf(tenant: string | undefined, { tenants }: Fleet): string[] {
  return tenants.competitorFor(tenant).lineage.flatMap((account) => excessesOf(account).map(({ message }) => message));
}

export function excessesOf(account: TenantAccount): Array<{ key: string; excess: number; message: string }> {
  return [...account.limit].flatMap(([name, max]) => {
    const used = account.amountOf('placed', name) + account.amountOf('restarting', name);
    const message = `${account.name} has ${used} ${name}, above its limit of ${max}; nothing is evicted for that`;
    return used > max ? { key: `${account.name}\n${name}`, excess: used - max, message } : [];
  });
}
