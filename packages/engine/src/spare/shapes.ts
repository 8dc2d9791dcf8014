// Where an instance could restart, by the engine's own constraints and search for providers.
import type { Definition } from '@berth/api';
import {
  allocationEntries,
  allocationsOf,
  canSupply,
  type Fleet,
  INSTANCES,
  maxAllocation,
  type Needs,
  needsOf,
  type Pick,
  type PoolShares,
  type Provider,
  reachableProviders,
} from '@berth/state';
import { poolSplitsOf } from '../providers/pool-splits.ts';
import { findProviders } from '../providers/provider-search.ts';
import { SearchBudget } from '../providers/search-budget.ts';
import type { Loss } from './losses.ts';
import type { CapacityCounter, Site, Sites } from './sites.ts';

/** These read the present instances. A plan counts the first two by itself, and the last only delays a restart. */
const SKIPPED_CONSTRAINTS = ['groups', 'instance-limit', 'io-limit'];
const MAX_SLOTS_PER_HOST = 16;
const NO_PLAN = {};

/** A choice of providers for one instance on one host. Any number of plans may use it, each as often as it fits. */
export interface Slot {
  readonly site: Site;
  readonly pools: readonly Site[];
  readonly picks: readonly Pick[];
  readonly amounts: ReadonlyArray<readonly [CapacityCounter, number]>;
  /** The site's version at which the constraints last admitted it. */
  version: number;
}

/** What a shape needs to know of a plan. */
interface Plan {
  readonly loss: Loss;
}

/** What instances have in common that can restart in the same places, apart from their groups. */
export class Shape {
  readonly needs: Needs;
  readonly #fleet: Fleet;
  readonly #sites: Sites;
  readonly #totals: ReadonlyArray<readonly [string, number]>;
  readonly #budget: SearchBudget;
  readonly #slots = new Map<Site, Slot[]>();
  /** By `Site.index`: 1 for a host that can't take the shape in any plan. It grows as hosts are tried. */
  #isUseless = new Uint8Array(0);
  /** The one that the search for providers is running for. */
  #plan: Plan | undefined;

  constructor(definition: Definition, shares: PoolShares | undefined, sites: Sites, fleet: Fleet) {
    this.#fleet = fleet;
    this.#sites = sites;
    this.needs = needsOf(definition, { shares, usageOf: (provider, name) => this.#usageOf(provider, name) });
    this.#totals = [...this.needs.totals];
    this.#budget = new SearchBudget(this.needs, 'spare');
  }

  /** The first index from this one on whose host may be of use. */
  nextUseful(index: number): number {
    const found = this.#isUseless.indexOf(0, index);
    return found < 0 ? Math.max(index, this.#isUseless.length) : found;
  }

  mayUse({ index }: Site): boolean {
    return !this.#isUseless[index];
  }

  /** Call it when the host may take more than before, or without one when the order of the hosts has changed. */
  reconsider(site?: Site): void {
    if (!site) this.#isUseless.fill(0);
    else if (site.index < this.#isUseless.length) this.#isUseless[site.index] = 0;
  }

  slotOn(site: Site, plan: Plan): Slot | undefined {
    if (site.isExcludedBy(plan.loss)) return undefined;
    let known = this.#slots.get(site);
    if (known?.[0]?.version !== site.version) known = undefined;
    for (const slot of known ?? []) if (hasRoomFor(slot, plan)) return slot;
    const mayFit = this.#hasTotalsOn(site, plan);
    const isRuledOut = mayFit ? !known && !this.admits(site) : !this.#hasTotalsOn(site, NO_PLAN);
    const slot = mayFit && !isRuledOut ? this.#search(site, plan) : undefined;
    if (slot) this.#slots.set(site, [...(known?.slice(1 - MAX_SLOTS_PER_HOST) ?? []), slot]);
    else if (isRuledOut || (mayFit && site.tree.pools.length === 0 && !site.isUsedBy(plan))) this.#markUseless(site);
    return slot;
  }

  /** Whether a slot that was found earlier holds in the plan, with `further` more instances in it. */
  isUsable(slot: Slot, plan: Plan, further: 0 | 1 = 1): boolean {
    const { site, picks } = slot;
    if (site.isExcludedBy(plan.loss)) return false;
    if (slot.version !== site.version) {
      const providers = reachableProviders(site.tree);
      const isSupplied = ({ provider, demand }: Pick): boolean =>
        providers.includes(provider) &&
        canSupply(provider, demand) &&
        demand.amounts.every(([name, amount]) => amount <= maxAllocation(provider, name));
      if (!this.admits(site) || !picks.every(isSupplied)) return false;
      slot.version = site.version;
    }
    return hasRoomFor(slot, plan, further);
  }

  admits({ exists, tree }: Site): boolean {
    const fleet = this.#fleet;
    return (
      exists &&
      fleet.constraints.every(
        ({ name, admits }) => SKIPPED_CONSTRAINTS.includes(name) || admits(tree, this.needs, fleet),
      )
    );
  }

  #hasTotalsOn(site: Site, plan: object): boolean {
    for (const [resourceClass, amount] of this.#totals) if (site.roomIn(plan, resourceClass) < amount) return false;
    return true;
  }

  #search(site: Site, plan: Plan): Slot | undefined {
    const { needs } = this;
    const { tree } = site;
    const instances = site.counter(tree.name, INSTANCES);
    if (instances.valueIn(plan) >= instances.limit) return undefined;
    this.#plan = plan;
    const find = (providers: readonly Provider[], units: readonly number[]): Pick[] | undefined =>
      findProviders({ providers, needs, units, policy: this.#fleet.policy }, this.#budget);
    for (const { fromTree, fromPools, pools } of poolSplitsOf(tree, needs).splits) {
      const inTree = find(tree.providers, fromTree);
      const inPools = inTree && (pools.length === 0 ? [] : find(pools, fromPools));
      if (!inTree || !inPools) continue;
      const picks = [...inTree, ...inPools];
      const amounts = allocationEntries(allocationsOf(picks)).map(
        ([name, resourceClass, amount]) =>
          [(this.#sites.get(name) ?? site).counter(name, resourceClass), amount] as const,
      );
      const used = inPools.map(({ provider }) => this.#sites.of(provider) as Site);
      return { site, pools: used, picks, amounts: [...amounts, [instances, 1]], version: site.version };
    }
    return undefined;
  }

  #usageOf(provider: Provider, resourceClass: string): number {
    const [site, plan] = [this.#sites.of(provider) as Site, this.#plan as Plan];
    if (site.isExcludedBy(plan.loss)) return Number.POSITIVE_INFINITY;
    const counter = site.counter(provider.name, resourceClass);
    const capacity = provider.supplies.get(resourceClass)?.capacity ?? 0;
    return counter.valueIn(plan) + Math.max(0, capacity - counter.limit);
  }

  #markUseless({ index }: Site): void {
    if (index >= this.#isUseless.length) {
      const grown = new Uint8Array(2 * index + 64);
      grown.set(this.#isUseless);
      this.#isUseless = grown;
    }
    this.#isUseless[index] = 1;
  }
}

function hasRoomFor({ amounts }: Slot, plan: Plan, further = 1): boolean {
  for (const [counter, amount] of amounts)
    if (counter.valueIn(plan) + amount * further > counter.limit || counter.site.isExcludedBy(plan.loss)) return false;
  return true;
}
