import type { Resources } from '@berth/api';
import { sumOf } from '@berth/base';
import type { ShareEntity, TenantEntity } from '../formats/entities.ts';

/** Amounts by resource class. `INSTANCES` stands beside the classes, and counts the instances. */
export type Amounts = ReadonlyMap<string, number>;

export const INSTANCES = '';

/**
 * `placed` and `restarting` instances are admitted: they count against limits, so a failover needs no admission.
 * `fixed` is the part of those two that can't be preempted. `waiting` boots and preempted instances, and `booked`
 * boots, are not admitted.
 */
export type UseKind = (typeof USE_KINDS)[number];

const USE_KINDS = ['placed', 'restarting', 'fixed', 'waiting', 'booked'] as const;

/** One tenant's settings, and the sums of its workloads and of those of the tenants below it. */
export class TenantAccount {
  /** Undefined for the account above all tenants that are not set, which also has the work without a tenant. */
  readonly name: string | undefined;
  settings: TenantEntity | undefined;
  recentUse: ShareEntity | undefined;
  parent: TenantAccount | undefined;
  readonly children = new Set<TenantAccount>();
  readonly sums = Object.fromEntries(USE_KINDS.map((kind) => [kind, new Map()])) as Record<
    UseKind,
    Map<string, number>
  >;
  /** The keys of its own workloads that have an end. */
  readonly timed = new Set<string>();
  quota: Amounts = new Map();
  limit: Amounts = new Map();

  constructor(name: string | undefined) {
    this.name = name;
  }

  /** It and its ancestors, nearest first. */
  get lineage(): TenantAccount[] {
    const accounts: TenantAccount[] = [];
    for (let each: TenantAccount | undefined = this; each; each = each.parent) accounts.push(each);
    return accounts;
  }

  /** It and all below it. */
  get subtree(): TenantAccount[] {
    const accounts: TenantAccount[] = [this];
    for (const { children } of accounts) for (const child of children) accounts.push(child);
    return accounts;
  }

  get isUnused(): boolean {
    if (this.settings || this.recentUse || this.children.size + this.timed.size > 0) return false;
    return USE_KINDS.every((kind) => this.sums[kind].size === 0);
  }

  amountOf(kind: UseKind, resourceClass: string): number {
    return this.sums[kind].get(resourceClass) ?? 0;
  }

  /** What it has placed beyond its quota in the class. It is 0 where it has no quota. */
  borrowedOf(resourceClass: string): number {
    return Math.max(0, this.amountOf('placed', resourceClass) - (this.quota.get(resourceClass) ?? Infinity));
  }

  /** Its quota, or those of its children if they add up to more. */
  promisedOf(resourceClass: string): number {
    return Math.max(
      this.quota.get(resourceClass) ?? 0,
      sumOf(this.children, (child) => child.promisedOf(resourceClass)),
    );
  }

  /** Each sum that is not 0. */
  entries(): Array<[kind: UseKind, resourceClass: string, amount: number]> {
    return USE_KINDS.flatMap((kind) =>
      Array.from(this.sums[kind], (entry): [UseKind, string, number] => [kind, ...entry]),
    );
  }
}

/** The amounts of `count` instances that each have the `totals`. */
export function amountsFor(totals: Amounts, count: number): Map<string, number> {
  const amounts = new Map([[INSTANCES, count]]);
  for (const [resourceClass, amount] of totals) amounts.set(resourceClass, amount * count);
  return amounts;
}

export function addAmounts(sum: Map<string, number>, amounts: Amounts, times = 1): Map<string, number> {
  for (const [resourceClass, amount] of amounts) sum.set(resourceClass, (sum.get(resourceClass) ?? 0) + amount * times);
  return sum;
}

/** The amounts by class alone, sorted, as a document or an entity has them. */
export function resourcesOf(amounts: Amounts): Resources {
  return Object.fromEntries([...amounts].filter(([name]) => name !== INSTANCES).sort(([a], [b]) => (a < b ? -1 : 1)));
}
