// The hosts and pools as restart plans see them: with only the work that doesn't give way.
import { getOrInsert, groupBy } from '@berth/base';
import { byName, domainOf, type Fleet, INSTANCES, keepsItsClass, loadOf, type Provider, type Tree } from '@berth/state';
import { Counter } from './counters.ts';

/** What fails as one. A host that lacks the level is a domain of its own. */
export interface FailureDomain {
  readonly level: string;
  /** Its whole path. */
  readonly name: string;
  readonly index: number;
  readonly hosts: Site[];
}

/** A counter of one class on one provider, with its values at the site's last `refresh` and `publish`. */
export class CapacityCounter extends Counter {
  lastRoom = 0;
  publishedPeak = 0;
  readonly site: Site;
  readonly provider: string;
  readonly resourceClass: string;

  constructor(site: Site, provider: string, resourceClass: string) {
    super();
    this.site = site;
    this.provider = provider;
    this.resourceClass = resourceClass;
  }
}

/** A host or a pool. */
export class Site {
  /** The last one that it had, if it has been deleted. */
  tree: Tree;
  /** Undefined for a pool that lies in none. */
  readonly domain: FailureDomain | undefined;
  readonly counters: CapacityCounter[] = [];
  /** A host's place in `Sites.inOrder`. */
  index = -1;
  /** Increases with each change that the constraints may notice, apart from usage. */
  version = 0;
  /** How often an instance here would have broken a plan, since the plans last changed what they hold here. */
  failures = 0;
  #status = '';
  readonly #byClass = new Map<string, readonly CapacityCounter[]>();
  readonly #byProvider = new Map<string, Map<string, CapacityCounter>>();

  constructor(tree: Tree, domain: FailureDomain | undefined) {
    this.tree = tree;
    this.domain = domain;
  }

  get exists(): boolean {
    return this.tree.root.ownTree !== undefined;
  }

  get isHeld(): boolean {
    return this.counters.some(({ publishedPeak }) => publishedPeak > 0);
  }

  isExcludedBy(loss: { excludes(domain: FailureDomain): boolean }): boolean {
    return this.domain !== undefined && loss.excludes(this.domain);
  }

  isUsedBy(plan: object): boolean {
    return this.counters.some(({ planned }) => planned.has(plan));
  }

  isOverfilledBy(plan: object): boolean {
    return this.counters.some(({ planned, room }) => (planned.get(plan) ?? Number.NEGATIVE_INFINITY) > room);
  }

  #find(provider: string, resourceClass: string): CapacityCounter | undefined {
    return this.#byProvider.get(provider)?.get(resourceClass);
  }

  counter(provider: string, resourceClass: string): CapacityCounter {
    const known = this.#find(provider, resourceClass);
    if (known) return known;
    const counter = new CapacityCounter(this, provider, resourceClass);
    getOrInsert(this.#byProvider, provider, () => new Map()).set(resourceClass, counter);
    this.counters.push(counter);
    counter.limit = this.#limitOf(counter);
    counter.lastRoom = counter.limit;
    return counter;
  }

  /** One for each of its providers that has the class. */
  countersOf(resourceClass: string): readonly CapacityCounter[] {
    let counters = this.#byClass.get(resourceClass);
    if (!counters) {
      const suppliers = this.tree.providers.filter(({ supplies }) => supplies.has(resourceClass));
      counters = suppliers.map(({ name }) => this.counter(name, resourceClass));
      this.#byClass.set(resourceClass, counters);
    }
    return counters;
  }

  /** An upper bound on how much more of the class it could supply under the plan. */
  roomIn(plan: object, resourceClass: string): number {
    if (this.tree.pools.length > 0 && this.tree.pools.some(({ supplies }) => supplies.has(resourceClass)))
      return Number.POSITIVE_INFINITY;
    let room = 0;
    for (const counter of this.countersOf(resourceClass)) room += Math.max(0, counter.limit - counter.valueIn(plan));
    return room;
  }

  /** Reads the host's state again. Returns whether it may now take something that it couldn't before. */
  refresh(maxLoad = Number.POSITIVE_INFINITY): boolean {
    const { root } = this.tree;
    const tree = root.tree ?? this.tree;
    const isReady = root.condition.cleaning === undefined && loadOf(root.load) <= maxLoad && keepsItsClass(tree);
    let status = `${this.exists && isReady}`;
    for (const { unavailableReason = '' } of tree.providers) status += `,${unavailableReason}`;
    if (tree !== this.tree) this.#byClass.clear();
    let mayTakeMore = tree !== this.tree || status !== this.#status;
    if (mayTakeMore) [this.tree, this.#status, this.version] = [tree, status, this.version + 1];
    for (const counter of this.counters) {
      counter.limit = this.#limitOf(counter);
      mayTakeMore ||= counter.room > counter.lastRoom;
      counter.lastRoom = counter.room;
    }
    return mayTakeMore;
  }

  /** Makes the next `refresh` count as a change, for one that happened to its pools. */
  invalidate(): void {
    this.#status = '';
  }

  /** Returns whether the room that plans hold here has changed since the last call. */
  publish(): boolean {
    let hasChanged = false;
    for (const counter of this.counters) {
      hasChanged ||= counter.publishedPeak !== counter.peak;
      counter.publishedPeak = counter.peak;
    }
    if (hasChanged) this.failures = 0;
    return hasChanged;
  }

  #limitOf({ provider: name, resourceClass }: CapacityCounter): number {
    if (resourceClass === INSTANCES) return this.tree.maxInstances ?? Number.POSITIVE_INFINITY;
    const provider = this.tree.providers.find((each) => each.name === name);
    const supply = provider?.supplies.get(resourceClass);
    if (!provider || !supply) return 0;
    // Hardware that is in use under a former name counts against its successors.
    const excess = (provider.counted.get(resourceClass) ?? 0) - (provider.used.get(resourceClass) ?? 0);
    return supply.enforced ? supply.capacity - Math.max(0, excess) : Number.POSITIVE_INFINITY;
  }
}

export class Sites {
  readonly domains: FailureDomain[] = [];
  /** The hosts, in the order in which plans try them. */
  readonly inOrder: Site[] = [];
  /** It stays true once they are deleted, so that a stay ends as the kind that it began as. */
  hasPools = false;
  readonly #fleet: Fleet;
  readonly #level: string;
  readonly #byName = new Map<string, Site>();
  readonly #domains = new Map<string, FailureDomain>();
  readonly #byLevel = new Map<string, ReadonlyMap<string | undefined, readonly Site[]>>();

  constructor(fleet: Fleet, level: string) {
    this.#fleet = fleet;
    this.#level = level;
    for (const tree of [...fleet.hosts.values(), ...fleet.pools.values()].sort(byName)) this.add(tree);
    this.sort();
  }

  /** Call it after adding hosts. Ties in placement go to the first name, so plans begin with the last. */
  sort(): void {
    this.inOrder.sort((a, b) => byName(b.tree, a.tree));
    for (const [index, site] of this.inOrder.entries()) site.index = index;
    this.#byLevel.clear();
  }

  /** The hosts by the path of their domain at any level, each list and the domains in the order of `inOrder`. */
  byDomain(level: string): ReadonlyMap<string | undefined, readonly Site[]> {
    return getOrInsert(this.#byLevel, level, () => groupBy(this.inOrder, ({ tree }) => domainOf(tree, level)));
  }

  all(): Iterable<Site> {
    return this.#byName.values();
  }

  get(name: string): Site | undefined {
    return this.#byName.get(name);
  }

  of({ root }: Provider): Site | undefined {
    return root && this.#byName.get(root.name);
  }

  add(tree: Tree): Site {
    const place = this.#placeOf(tree);
    const domain =
      place &&
      getOrInsert(this.#domains, place.join(' '), () => {
        const added: FailureDomain = { level: place[0], name: place[1], index: this.domains.length, hosts: [] };
        this.domains.push(added);
        return added;
      });
    const site = new Site(tree, domain);
    site.refresh(this.#fleet.policy.maxLoad);
    this.#byName.set(tree.name, site);
    this.hasPools ||= Boolean(tree.report.shared);
    if (tree.report.shared) return site;
    domain?.hosts.push(site);
    this.inOrder.push(site);
    return site;
  }

  #placeOf(tree: Tree): [level: string, name: string] | undefined {
    const name = this.#level === 'host' ? undefined : domainOf(tree, this.#level);
    if (name !== undefined) return [this.#level, name];
    return tree.report.shared ? undefined : ['host', tree.name];
  }
}
