// What quotas guarantee. A quota covers its tenant and those below it, and protects them only from work outside.
import type { Definition } from '@berth/api';
import { getOrInsert, sumOf } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import { instanceTotalsOf } from '../model/consumer-amounts.ts';
import type { QueueRank } from '../model/queue-rank.ts';
import { type Amounts, addAmounts, type TenantAccount } from '../model/tenant-account.ts';

/** The nearest tenant whose quota has room for `count` more such instances, in all the classes that it names. */
export function guarantorFor(definition: Definition, count: number, { tenants }: Fleet): string | undefined {
  let totals: Amounts | undefined;
  for (let each: TenantAccount | undefined = tenants.competitorFor(definition.tenant); each; each = each.parent) {
    if (each.quota.size === 0) continue;
    totals ??= instanceTotalsOf(definition);
    const account = each;
    if (isCovered(totals, account, (name, amount) => account.amountOf('placed', name) + amount * count))
      return each.name;
  }
  return undefined;
}

/** Whether the quota names one of the classes, and `useOf` is within it for each that it names. */
function isCovered(
  amounts: Amounts,
  { quota }: TenantAccount,
  useOf: (name: string, amount: number) => number,
): boolean {
  let isNamed = false;
  for (const [name, amount] of amounts) {
    const max = quota.get(name);
    if (max !== undefined && useOf(name, amount) > max) return false;
    isNamed ||= max !== undefined;
  }
  return isNamed;
}

/** Whether the evictor's guarantee holds against this tenant, so that it may evict whatever the priorities. */
export function mayReclaimFrom({ guarantor }: QueueRank, { tenant }: Definition, { tenants }: Fleet): boolean {
  return guarantor !== undefined && tenants.competitorFor(tenant).lineage.every(({ name }) => name !== guarantor);
}

/** What is evicted as one: an instance, or a gang. */
export interface Loss {
  readonly definition: Definition;
  readonly amounts: Amounts;
}

/**
 * Returns a test of whether the evictor may take one more loss, which then counts. No quota may protect it once the
 * earlier losses are gone, so only as much is taken as a tenant borrows, and one loss that straddles its quota.
 */
export function borrowedWorkTaker(evictor: Definition, { tenants }: Fleet): (loss: Loss) => boolean {
  if (tenants.set.size === 0) return () => true;
  const shared = tenants.competitorFor(evictor.tenant).lineage;
  const taken = new Map<TenantAccount, Map<string, number>>();
  return ({ definition, amounts }) => {
    const { lineage } = tenants.competitorFor(definition.tenant);
    const protectors = lineage.filter((account) => account.quota.size > 0 && !shared.includes(account));
    const protects = (account: TenantAccount): boolean =>
      isCovered(amounts, account, (name) => account.amountOf('placed', name) - (taken.get(account)?.get(name) ?? 0));
    if (protectors.some(protects)) return false;
    for (const account of protectors)
      addAmounts(
        getOrInsert(taken, account, () => new Map()),
        amounts,
      );
    return true;
  };
}

/** Whether all the losses may be taken. The smallest go first, so that the largest may straddle a quota. */
export function areAllBorrowed(losses: readonly Loss[], evictor: Definition, fleet: Fleet): boolean {
  const sizeOf = ({ definition, amounts }: Loss): number =>
    sumOf(fleet.tenants.competitorFor(definition.tenant).lineage, (account) =>
      sumOf(account.quota.keys(), (name) => (amounts.get(name) ?? 0) / (account.borrowedOf(name) || Infinity)),
    );
  return losses.toSorted((a, b) => sizeOf(a) - sizeOf(b)).every(borrowedWorkTaker(evictor, fleet));
}
