// Keeps a restart plan for every loss up to date, at a cost that goes by the changes and not by the fleet's size.
import { type Definition, needsRestartRoom } from '@berth/api';
import { getOrInsert } from '@berth/base';
import { type Fleet, hasSameDomains, INSTANCES, OWN_HOST, type Stay, type StayChanges, sharesIn } from '@berth/state';
import { type HardGroup, type Kind, Kinds } from './kinds.ts';
import { type Loss, Losses, NO_LOSS } from './losses.ts';
import { Journal, RestartPlan } from './restart-plan.ts';
import type { Slot } from './shapes.ts';
import { type FailureDomain, type Site, Sites } from './sites.ts';
import { SlotSearch } from './slot-search.ts';

/** With more unread changes than this beyond the number of instances, starting again is cheaper. */
const MAX_BACKLOG = 100_000;
/** The same holds with more deleted hosts than this beyond the number of present ones. */
const MAX_DELETED = 1000;
const STAYS_PER_STEP = 2000;
const MAX_LAST_FAILED = 8;

export interface PlannerOptions {
  readonly level: string;
  readonly count: number;
  /** If not, preemptible work is neither restarted nor in the way. */
  readonly coversAll: boolean;
}

export class RestartPlanner {
  readonly options: PlannerOptions;
  readonly sites: Sites;
  readonly plans = new Map<Loss, RestartPlan>();
  /** For the instances that have lost their hosts already. */
  readonly pending: RestartPlan;
  /** The plan that `pending` last took its slots from. It counts those too, since a domain may fail host by host. */
  lastUsed: RestartPlan | undefined;
  /** Set once the fleet has changed in a way that only a new planner can follow. */
  isOutdated = false;
  readonly search: SlotSearch;
  readonly #fleet: Fleet;
  readonly #journal = new Journal();
  readonly #kinds: Kinds;
  readonly #losses: Losses;
  readonly #byDomain = new Map<FailureDomain, RestartPlan[]>();
  #backlog: Array<readonly [Stay, 1 | -1]> = [];
  #read = 0;
  #hasChanges = false;
  #version: number;
  #removalCount: number;
  /** What the changes have left to do. */
  readonly #touched = new Set<Site>();
  readonly #dirty = new Set<RestartPlan>();
  /** The sites where a plan may have slots that no longer hold. True if that is not for lack of room. */
  readonly #suspects = new Map<Site, boolean>();
  readonly #joined: Array<readonly [HardGroup, Site]> = [];
  readonly #vacatedByGangs: Array<readonly [Kind, Site]> = [];
  readonly #incomplete = new Set<RestartPlan>();
  #lastFailed: RestartPlan[] = [];

  constructor(fleet: Fleet, options: PlannerOptions) {
    this.options = options;
    this.#fleet = fleet;
    this.sites = new Sites(fleet, options.level);
    this.#kinds = new Kinds(this.sites, fleet);
    this.#losses = new Losses(this.sites.domains, options.count);
    this.search = new SlotSearch(this.sites, this.#journal);
    this.pending = new RestartPlan(NO_LOSS, this.#journal);
    [this.#version, this.#removalCount] = [fleet.version, fleet.removalCount];
    for (const stay of fleet.stays((definition) => this.#covers(definition))) this.count(stay, 1);
  }

  isFor({ level, count, coversAll }: PlannerOptions): boolean {
    const own = this.options;
    return !this.isOutdated && level === own.level && count === own.count && coversAll === own.coversAll;
  }

  count(stay: Stay, delta: 1 | -1): void {
    if (this.isOutdated || !this.#covers(stay.definition)) return;
    this.#hasChanges = true;
    const last = this.#backlog.length > this.#read ? this.#backlog.at(-1) : undefined;
    // A trial's undoing is mostly followed by the same change for good.
    if (last?.[1] === -delta && isSameStay(last[0], stay)) this.#backlog.pop();
    else this.isOutdated = this.#backlog.push([stay, delta]) > MAX_BACKLOG + 2 * this.#fleet.instanceCount;
  }

  /** Does a part of what the changes have left to do. Returns false if there was nothing, or if it `isOutdated`. */
  step(): boolean {
    this.#noticeSites();
    if (this.isOutdated) return false;
    if (this.#hasChanges || this.#touched.size > 0) {
      if (!this.#readBacklog(STAYS_PER_STEP)) return true;
      this.#hasChanges = false;
      if (this.#refreshSites()) for (const plan of this.#incomplete) this.#dirty.add(plan);
      for (const plan of this.#plansOnSuspects()) this.#dirty.add(plan);
      this.#takeOverLostSlots();
    }
    let edits = 0;
    for (const plan of this.#dirty) {
      this.#dirty.delete(plan);
      this.#repair(plan, false);
      plan.knownMissing = plan.missing;
      if (plan.knownMissing > 0) this.#incomplete.add(plan);
      else this.#incomplete.delete(plan);
      edits += 1 + this.#journal.edits.splice(0).length;
      if (edits >= STAYS_PER_STEP) return true;
    }
    this.#suspects.clear();
    this.#kinds.sweep(this.#allPlans());
    // The cost `spare` reads the peaks, and is cached until its host changes.
    for (const site of this.#journal.sites) if (site.publish()) this.#fleet.markChanged(site.tree.root);
    this.#journal.sites.clear();
    return false;
  }

  /**
   * Tries the changes on plans that are up to date, or on `only` these, and passes `describe` the first one that they
   * leave worse off. What the changes mend in one plan, as by a move, they may take from another. The changes are
   * undone, but if they pass, the plans keep their new slots until the next `step`.
   */
  tryChanges<Result>(
    { removed, added }: StayChanges,
    describe: (plan: RestartPlan) => Result,
    only?: readonly RestartPlan[],
  ): Result | undefined {
    const count = (delta: 1 | -1): void => {
      for (const stay of removed) this.count(stay, -delta as 1 | -1);
      for (const stay of added) this.count(stay, delta);
    };
    count(1);
    try {
      this.#readBacklog(Number.POSITIVE_INFINITY);
      this.#refreshSites();
      let allowance = 0;
      for (const plan of only ? [] : this.#dirty) allowance += Math.max(0, plan.knownMissing - plan.missing);
      for (const plan of only ?? this.#affectedPlans()) {
        this.#repair(plan, true);
        allowance -= Math.max(0, plan.missing - plan.knownMissing);
        if (allowance >= 0) continue;
        const result = describe(plan);
        this.#lastFailed = [...new Set([plan, ...this.#lastFailed])].slice(0, MAX_LAST_FAILED);
        this.#journal.rollBack(0);
        return result;
      }
      return undefined;
    } finally {
      this.#journal.edits.length = 0;
      count(-1);
    }
  }

  /** The kind that the stay would be of, once this domain is lost. Its data in a pool there is lost too. */
  kindOf({ definition, place, host }: Stay, lost?: FailureDomain): Kind {
    const isKept = (name: string): boolean => {
      const site = name === host ? undefined : this.sites.get(name);
      return site?.tree.report.shared === true && (!lost || site.domain !== lost);
    };
    const sized = place?.size ? { ...definition, resources: place.size } : definition;
    const shares = this.sites.hasPools ? sharesIn(place, isKept) : undefined;
    return this.#kinds.of(this.#losses.isLayered && host ? this.#confined(sized, host) : sized, shares);
  }

  /** Plans in layers don't know of each other, so a member of a wider group must restart in its own domain. */
  #confined(definition: Definition, host: string): Definition {
    const levels = ['host', ...this.#fleet.policy.topologyLevels];
    const narrow = levels.slice(0, Math.max(0, levels.indexOf(this.options.level)) + 1);
    const wide = definition.groups?.flatMap(({ level = 'host', soft }) =>
      soft || narrow.includes(level) ? [] : level,
    );
    if (!wide?.length) return definition;
    const widest = levels.slice(Math.min(...wide.map((level) => levels.indexOf(level) >>> 0)));
    const own = [...(this.sites.get(host)?.tree.topology ?? [])].filter(([key]) => [...wide, ...widest].includes(key));
    return { ...definition, topology: { ...definition.topology, ...Object.fromEntries(own) } };
  }

  #covers(definition: Definition): boolean {
    return needsRestartRoom(definition, this.options.coversAll);
  }

  #noticeSites(): void {
    const fleet = this.#fleet;
    const domains = this.sites.domains.length;
    let hasNewHosts = false;
    for (const { tree } of fleet.changedSince(this.#version)) {
      if (!tree) continue;
      const known = this.sites.get(tree.name);
      hasNewHosts ||= !known;
      this.isOutdated ||=
        known !== undefined &&
        known.tree !== tree &&
        (known.tree.root !== tree.root ||
          known.tree.report.shared !== tree.report.shared ||
          !hasSameDomains(known.tree, tree));
      this.#touched.add(known ?? this.sites.add(tree));
    }
    if (fleet.removalCount !== this.#removalCount)
      for (const site of this.sites.all()) if (!site.exists) this.#touched.add(site);
    [this.#version, this.#removalCount] = [fleet.version, fleet.removalCount];
    this.isOutdated ||= this.#losses.isCombined && this.sites.domains.length > domains;
    if (!hasNewHosts) return;
    this.isOutdated ||= this.sites.inOrder.length > MAX_DELETED + 2 * fleet.hosts.size;
    this.sites.sort();
    for (const shape of this.#kinds.shapes.values()) shape.reconsider();
    for (const plan of this.#incomplete) this.#dirty.add(plan);
  }

  /** Returns whether that was all. */
  #readBacklog(max: number): boolean {
    for (const [stay, delta] of this.#backlog.slice(this.#read, this.#read + max)) this.#apply(stay, delta);
    this.#read += max;
    if (this.#read < this.#backlog.length) return false;
    this.search.earn(this.#backlog.filter(([, delta]) => delta > 0).length, this.#fleet.time);
    [this.#backlog, this.#read] = [[], 0];
    return true;
  }

  #apply(stay: Stay, delta: 1 | -1): void {
    const host = stay.host === undefined ? undefined : this.sites.get(stay.host);
    if (stay.host === undefined) this.#want([this.pending].concat(this.lastUsed ?? []), this.kindOf(stay), delta);
    if (!host?.domain) return;
    const { allocations = {} } = stay.place ?? {};
    const domains = [host.domain];
    host.counter(host.tree.name, INSTANCES).placed += delta;
    this.#touched.add(host);
    for (const key in allocations) {
      const name = key === OWN_HOST ? host.tree.name : key;
      const site = this.sites.get(name) ?? host;
      for (const [resourceClass, amount] of Object.entries(allocations[key] ?? {}))
        site.counter(name, resourceClass).placed += amount * delta;
      this.#touched.add(site);
      if (site.domain && !domains.includes(site.domain)) domains.push(site.domain);
    }
    for (const domain of domains) {
      const [kind, plans] = [this.kindOf(stay, domain), this.plansOf(domain)];
      this.#want(plans, kind, delta);
      if (domain !== host.domain) continue;
      if (delta < 0 && stay.definition.gang) this.#vacatedByGangs.push([kind, host]);
      for (const group of kind.groups) {
        group.counters.add(group.membership, host.tree, undefined, delta);
        for (const plan of plans) group.counters.add(group.membership, host.tree, plan, -delta);
        if (delta > 0) this.#joined.push([group, host]);
      }
    }
  }

  #want(plans: readonly RestartPlan[], kind: Kind, delta: number): void {
    kind.count += delta;
    for (const plan of plans) {
      plan.want(kind, delta);
      this.#dirty.add(plan);
    }
  }

  *#allPlans(): Generator<RestartPlan> {
    yield this.pending;
    yield* this.plans.values();
  }

  plansOf(domain: FailureDomain): RestartPlan[] {
    return getOrInsert(this.#byDomain, domain, () =>
      this.#losses.of(domain).map((loss) => getOrInsert(this.plans, loss, () => new RestartPlan(loss, this.#journal))),
    );
  }

  /** Finds what the changes have put in doubt. Returns whether some host may take more than before. */
  #refreshSites(): boolean {
    let hasMoreRoom = false;
    for (const site of this.#touched) {
      const { version } = site;
      if (site.refresh(this.#fleet.policy.maxLoad)) {
        hasMoreRoom = true;
        for (const shape of this.#kinds.shapes.values()) shape.reconsider(site);
      }
      const hasChanged = site.version !== version;
      if (site.counters.some(({ peak, room }) => peak > 0 && (hasChanged || peak > room)))
        this.#suspects.set(site, hasChanged || this.#suspects.get(site) === true);
      if (hasChanged && site.tree.report.shared) this.#touchUsersOf(site);
    }
    this.#touched.clear();
    for (const [{ membership, counters }, { tree }] of this.#joined.splice(0)) {
      for (const plan of counters.plansAround(membership, tree) as Iterable<RestartPlan>) {
        if (counters.holds(membership, tree, plan, 0)) continue;
        plan.suspectGroups.add(counters);
        this.#dirty.add(plan);
      }
    }
    return hasMoreRoom;
  }

  #touchUsersOf(pool: Site): void {
    for (const site of this.sites.inOrder) {
      if (!site.tree.pools.includes(pool.tree.root)) continue;
      site.invalidate();
      this.#touched.delete(site);
      this.#touched.add(site);
    }
  }

  *#plansOnSuspects(): Generator<RestartPlan> {
    for (const [site, hasChanged] of this.#suspects)
      for (const counter of site.counters)
        for (const [plan, amount] of counter.planned)
          if ((hasChanged || amount > counter.room) && !this.#dirty.has(plan as RestartPlan)) yield plan as RestartPlan;
  }

  /** Lazily, since thousands may share a host. The first that fails ends a trial, so those that failed last go early. */
  *#affectedPlans(): Generator<RestartPlan> {
    yield* [...this.#dirty];
    const likely = this.#lastFailed.filter((plan) => this.#suspectsOf(plan).length > 0);
    for (const plans of [likely, this.#plansOnSuspects()])
      for (const plan of plans) if (!this.#dirty.has(plan) && this.#dirty.add(plan)) yield plan;
  }

  /** Instances that have just lost their hosts get the slots that were planned for that loss. */
  #takeOverLostSlots(): void {
    const { pending } = this;
    const vacated = this.#vacatedByGangs.splice(0);
    if (pending.missing <= pending.knownMissing) return;
    this.#countPendingInLastUsed(-1);
    let best: Array<readonly [Kind, Slot]> = [];
    for (const plan of this.#dirty) {
      const slots = plan.surplus().filter(([{ shape }, slot]) => shape.isUsable(slot, pending));
      if (slots.length > best.length) [best, this.lastUsed] = [slots, plan];
    }
    this.#countPendingInLastUsed(1);
    for (const [kind, slot] of best) pending.tryToTake(kind, slot);
    // The rest of a gang stops too, and can start again where it was.
    for (const [kind, site] of vacated) if (pending.lackOf(kind) > 0) pending.tryHost(kind, site);
  }

  #countPendingInLastUsed(sign: 1 | -1): void {
    if (!this.lastUsed) return;
    for (const [kind, { wanted }] of this.pending.entries) this.lastUsed.want(kind, wanted * sign);
    this.#dirty.add(this.lastUsed);
  }

  #suspectsOf(plan: RestartPlan): Site[] {
    const sites: Site[] = [];
    for (const [site, hasChanged] of this.#suspects)
      if (hasChanged ? site.isUsedBy(plan) : site.isOverfilledBy(plan)) sites.push(site);
    return sites;
  }

  #repair(plan: RestartPlan, isTrial: boolean): void {
    plan.trim();
    const sites = this.#suspectsOf(plan);
    if (sites.length + plan.suspectGroups.size > 0) plan.dropBrokenSlots(new Set(sites));
    this.search.complete(plan, isTrial);
  }
}

function isSameStay(a: Stay, b: Stay): boolean {
  return a.definition === b.definition && a.host === b.host && a.place === b.place;
}
