// What quotas guarantee. A quota covers its tenant and those below it, and protects them only from work outside.
import { countOf, type Definition } from '@berth/api';
import { getOrInsert, sumOf } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import { instanceTotalsOf } from '../model/consumer-amounts.ts';
import type { Needs } from '../model/needs.ts';
import type { QueueRank } from '../model/queue-rank.ts';
import { type Amounts, addAmounts, type TenantAccount } from '../model/tenant-account.ts';
import { capacityOf } from './fair-share.ts';

/** Every quota protects its work from this. */
const NO_TENANT: Definition = {};

/** The nearest tenant whose quota has room for `count` more such instances, in all the classes that it names. */
export function guarantorFor(definition: Definition, count: number, fleet: Fleet): string | undefined {
  const { tenants } = fleet;
  let totals: Amounts | undefined;
  for (let each: TenantAccount | undefined = tenants.competitorFor(definition.tenant); each; each = each.parent) {
    if (each.quota.size === 0) continue;
    totals ??= instanceTotalsOf(definition);
    const account = each;
    if (isCovered(totals, account, fleet, (name, amount) => account.amountOf('placed', name) + amount * count))
      return each.name;
  }
  return undefined;
}

/** Whether the quota names one of the classes, and `useOf` is within the tenant's allowance in each. */
function isCovered(
  amounts: Amounts,
  account: TenantAccount,
  fleet: Fleet,
  useOf: (name: string, amount: number) => number,
): boolean {
  let isNamed = false;
  for (const [name, amount] of amounts) {
    if (useOf(name, amount) > allowanceOf(account, name, fleet)) return false;
    isNamed ||= account.quota.has(name);
  }
  return isNamed;
}

/** In a class that its quota doesn't name, it may use what is not promised to others. */
function allowanceOf(account: TenantAccount, resourceClass: string, fleet: Fleet): number {
  for (let each: TenantAccount | undefined = account; each; each = each.parent)
    if (each.quota.has(resourceClass)) return each.quota.get(resourceClass) as number;
  const toOthers = fleet.tenants.promised.get(resourceClass) ?? 0;
  if (toOthers === 0) return Number.POSITIVE_INFINITY;
  return account.promisedOf(resourceClass) + Math.max(0, (capacityOf(fleet).get(resourceClass) ?? 0) - toOthers);
}

/** Whether a quota above 0, which doesn't also cover the `outsider`, applies to some of these amounts. */
export function hasQuotaFor({ definition, amounts }: Loss, outsider: Definition, fleet: Fleet): boolean {
  return protectorsOf(definition, outsider, fleet).some(({ quota }) =>
    [...amounts.keys()].some((name) => quota.get(name)),
  );
}

function protectorsOf({ tenant }: Definition, outsider: Definition, { tenants }: Fleet): TenantAccount[] {
  const shared = tenants.competitorFor(outsider.tenant).lineage;
  return tenants.competitorFor(tenant).lineage.filter((account) => account.quota.size > 0 && !shared.includes(account));
}

/**
 * Whether the evictor may take its quota back from this workload, whatever the priorities: the workload is outside that
 * quota, and uses a class that it names.
 */
export function mayReclaimFrom({ guarantor }: QueueRank, victim: Definition, { tenants }: Fleet): boolean {
  const account = guarantor === undefined ? undefined : tenants.find(guarantor);
  if (!account || tenants.competitorFor(victim.tenant).lineage.includes(account)) return false;
  return [...instanceTotalsOf(victim).keys()].some((name) => account.quota.has(name));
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
export function borrowedWorkTaker(evictor: Definition, fleet: Fleet): (loss: Loss) => boolean {
  const taken: Taken = new Map();
  return (loss) => {
    if (isProtected(loss, evictor, taken, fleet)) return false;
    count(loss, evictor, taken, 1, fleet);
    return true;
  };
}

type Taken = Map<TenantAccount, Map<string, number>>;

function isProtected({ definition, amounts }: Loss, evictor: Definition, taken: Taken, fleet: Fleet): boolean {
  return protectorsOf(definition, evictor, fleet).some((account) =>
    isCovered(
      amounts,
      account,
      fleet,
      (name) => account.amountOf('placed', name) - (taken.get(account)?.get(name) ?? 0),
    ),
  );
}

function count({ definition, amounts }: Loss, evictor: Definition, taken: Taken, times: 1 | -1, fleet: Fleet): void {
  for (const account of protectorsOf(definition, evictor, fleet))
    addAmounts(
      getOrInsert(taken, account, () => new Map()),
      amounts,
      times,
    );
}

/**
 * Whether all the losses may be taken. A request within its quota takes the smallest first, so that the largest may
 * straddle a quota. A borrower must leave no victim within its quota, or that one would evict it in turn.
 */
export function areAllBorrowed(losses: readonly Loss[], { definition: evictor, rank }: Needs, fleet: Fleet): boolean {
  const sizeOf = ({ definition, amounts }: Loss): number =>
    sumOf(protectorsOf(definition, evictor, fleet), (account) =>
      sumOf(account.quota.keys(), (name) => (amounts.get(name) ?? 0) / (account.borrowedOf(name) || Infinity)),
    );
  if (!losses.toSorted((a, b) => sizeOf(a) - sizeOf(b)).every(borrowedWorkTaker(evictor, fleet))) return false;
  const taken: Taken = new Map();
  for (const loss of losses) count(loss, evictor, taken, 1, fleet);
  return losses.every((loss) => {
    if (mayReclaimFrom(rank, loss.definition, fleet)) return true;
    count(loss, evictor, taken, -1, fleet);
    const couldReclaim = isProtected(loss, evictor, taken, fleet);
    count(loss, evictor, taken, 1, fleet);
    return !couldReclaim;
  });
}

/**
 * Whether a borrower's victims would free quota that waits then take back, so that evictions could go round without end.
 * It may not put borrowed work in the place of work that its own quota, or an ancestor's, covers. If it was preempted
 * itself, it may leave no tenant below its quota at all.
 */
export function displacesGuaranteedWork(losses: readonly Loss[], needs: Needs, fleet: Fleet): boolean {
  const { definition, totals, rank, workload = '', wasPreempted } = needs;
  if (rank.isBooking || rank.guarantor !== undefined) return false;
  const taken: Taken = new Map();
  for (const loss of losses) count(loss, NO_TENANT, taken, 1, fleet);
  const fitsAfter = (amounts: Amounts, account: TenantAccount, added: (amount: number) => number): boolean =>
    isCovered(
      amounts,
      account,
      fleet,
      (name, amount) => account.amountOf('placed', name) - (taken.get(account)?.get(name) ?? 0) + added(amount),
    );
  const someLoss = (test: (amounts: Amounts, account: TenantAccount) => boolean): boolean =>
    losses.some((loss) => protectorsOf(loss.definition, NO_TENANT, fleet).some((each) => test(loss.amounts, each)));
  if (wasPreempted) return someLoss((amounts, account) => fitsAfter(amounts, account, () => 1));
  const own = protectorsOf(definition, NO_TENANT, fleet);
  const unplaced = countOf(definition) - (fleet.workload(workload)?.instances.size ?? 0);
  return (
    !own.some((account) => fitsAfter(totals, account, (amount) => amount * unplaced)) &&
    someLoss((amounts, account) => own.includes(account) && fitsAfter(amounts, account, (amount) => amount))
  );
}
