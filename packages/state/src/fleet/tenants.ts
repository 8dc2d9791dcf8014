import { type Definition, isPreemptibleWork } from '@berth/api';
import { sumOf } from '@berth/base';
import type { ShareEntity, TenantEntity } from '../formats/entities.ts';
import { type Amounts, TenantAccount, type UseKind } from '../model/tenant-account.ts';
import { setMember } from './provider-registry.ts';

/** The tree of tenants, with what each uses. Entities may arrive in any order. */
export class Tenants {
  /** The tenants that are not set share this as their parent, and compete as one. */
  readonly others = new TenantAccount(undefined);
  /** The accounts whose placed amounts have changed, if they compete. Their reader empties it. */
  readonly changed = new Set<TenantAccount>();
  /** Increases with every change of a tenant's settings. */
  version = 0;
  /** The sum of all that is borrowed. It mixes units, so it is only good for comparing. */
  borrowed = 0;
  /** Increases whenever a change in the ledger makes a tenant borrow more. */
  borrowings = 0;
  #promised: Amounts | undefined;
  readonly #accounts = new Map<string, TenantAccount>();
  readonly #set = new Set<TenantAccount>();
  /** While a ledger is read, an old parent and a new one may form a cycle. These wait for the other to change. */
  readonly #unlinked = new Set<TenantAccount>();

  /** The tenants that have been set. */
  get set(): ReadonlySet<TenantAccount> {
    return this.#set;
  }

  /** What all quotas add up to, by class. */
  get promised(): Amounts {
    if (this.#promised) return this.#promised;
    const roots = [...this.#set].filter(({ parent }) => !parent);
    const classes = new Set([...this.#set].flatMap(({ quota }) => [...quota.keys()]));
    this.#promised = new Map(Array.from(classes, (name) => [name, sumOf(roots, (root) => root.promisedOf(name))]));
    return this.#promised;
  }

  /** Those that are set or have workloads. */
  all(): Iterable<TenantAccount> {
    return this.#accounts.values();
  }

  find(tenant: string | undefined): TenantAccount | undefined {
    return tenant === undefined ? this.others : this.#accounts.get(tenant);
  }

  /** The account that the tenant's work competes under: its own if it is set. */
  competitorFor(tenant: string | undefined): TenantAccount {
    const account = this.#set.size > 0 ? this.find(tenant) : undefined;
    return account?.settings ? account : this.others;
  }

  *entities(): Generator<TenantEntity | ShareEntity> {
    for (const { settings, recentUse } of [this.others, ...this.#accounts.values()]) {
      if (settings) yield settings;
      if (recentUse) yield recentUse;
    }
  }

  setSettings(tenant: string, settings: TenantEntity | undefined): void {
    const account = this.#getOrCreate(tenant);
    this.#link(account, undefined);
    this.borrowed -= sumOf(account.quota.keys(), (name) => account.borrowedOf(name));
    account.settings = settings;
    account.quota = new Map(Object.entries(settings?.quota ?? {}));
    account.limit = new Map(Object.entries(settings?.limit ?? {}));
    this.borrowed += sumOf(account.quota.keys(), (name) => account.borrowedOf(name));
    setMember(this.#set, account, settings !== undefined);
    setMember(this.changed, account, settings !== undefined);
    this.changed.add(this.others);
    this.#unlinked.add(account);
    for (const each of this.#unlinked) {
      const name = each.settings?.parent;
      const parent = each.settings ? (name === undefined ? undefined : this.#getOrCreate(name)) : this.others;
      if (parent?.lineage.includes(each)) continue;
      this.#link(each, parent);
      this.#unlinked.delete(each);
    }
    this.#dropIfUnused(account);
    this.#promised = undefined;
    this.version += 1;
  }

  setRecentUse(tenant: string | null, recentUse: ShareEntity | undefined): void {
    const account = this.#getOrCreate(tenant ?? undefined);
    account.recentUse = recentUse;
    this.#dropIfUnused(account);
  }

  setTimed({ tenant }: Definition, workload: string, isTimed: boolean): void {
    const account = this.#getOrCreate(tenant);
    setMember(account.timed, workload, isTimed);
    this.#dropIfUnused(account);
  }

  /** Adds amounts of a workload with this definition, or subtracts them. */
  count(definition: Definition, kind: Exclude<UseKind, 'fixed'>, amounts: Amounts, delta: number): void {
    const account = this.#getOrCreate(definition.tenant);
    const isFixed = (kind === 'placed' || kind === 'restarting') && !isPreemptibleWork(definition);
    for (const [resourceClass, amount] of amounts) {
      this.#add(account, kind, resourceClass, amount * delta);
      if (isFixed) this.#add(account, 'fixed', resourceClass, amount * delta);
    }
    if (kind === 'placed' && this.#set.size > 0)
      for (let each = this.competitorFor(definition.tenant) as TenantAccount | undefined; each; each = each.parent)
        this.changed.add(each);
    if (delta < 0) this.#dropIfUnused(account);
  }

  #add(first: TenantAccount | undefined, kind: UseKind, resourceClass: string, amount: number): void {
    for (let account = first; account; account = account.parent) {
      const sums = account.sums[kind];
      const before = sums.get(resourceClass) ?? 0;
      // A scheduler may assume a change that the ledger has just made too, so a sum can be negative for a moment.
      if (before + amount !== 0) sums.set(resourceClass, before + amount);
      else sums.delete(resourceClass);
      const quota = kind === 'placed' ? account.quota.get(resourceClass) : undefined;
      if (quota !== undefined) this.borrowed += Math.max(quota, before + amount) - Math.max(quota, before);
    }
  }

  #link(account: TenantAccount, parent: TenantAccount | undefined): void {
    const former = account.parent;
    for (const [kind, resourceClass, amount] of account.entries()) {
      this.#add(former, kind, resourceClass, -amount);
      this.#add(parent, kind, resourceClass, amount);
    }
    for (const each of [former, parent].flatMap((above) => above?.lineage ?? []))
      if (each.settings) this.changed.add(each);
    former?.children.delete(account);
    parent?.children.add(account);
    account.parent = parent;
    if (former) this.#dropIfUnused(former);
  }

  #getOrCreate(tenant: string | undefined): TenantAccount {
    const known = this.find(tenant);
    if (known) return known;
    const account = new TenantAccount(tenant);
    this.#accounts.set(tenant as string, account);
    this.#link(account, this.others);
    return account;
  }

  #dropIfUnused(account: TenantAccount): void {
    if (account.name === undefined || !account.isUnused) return;
    account.parent?.children.delete(account);
    this.#accounts.delete(account.name);
  }
}
