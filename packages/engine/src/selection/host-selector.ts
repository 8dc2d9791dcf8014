import { Heap, type HeapItem } from '@berth/base';
import { byName, type GroupMembership, type Host } from '@berth/state';
import { LRUCache } from 'lru-cache';
import { furtherDomainCostOf } from '../costs/preferences.ts';
import { countScarceClasses, isOrdinaryClass } from '../costs/scarce.ts';
import { strategyAndShardWeightOf } from '../costs/shard.ts';
import {
  applyPerRequestRules,
  bestCandidateOn,
  byCost,
  type Candidate,
  type PlacementContext,
  shapeKeyOf,
} from '../scoring/candidates.ts';
import { GroupRanking, groupContextOf, listsKeyOf } from './group-ranking.ts';
import { HostTable } from './host-table.ts';
import { Ranking } from './ranking.ts';
import { type CacheEntry, ShapeCache } from './shape-cache.ts';

/** If a rule names the only hosts it admits, up to this many are evaluated directly, without the ranking. */
const MAX_SHORTLIST = 256;
/** Passing over a host takes about as long as this many slots of a new ranking. */
const SLOTS_PER_HOST_PASSED = 16;
/** Up to this many hosts are passed over in less time than a `GroupRanking` takes even once it is built. */
const NEGLIGIBLE_HOSTS = 3;
const MAX_TRACKED_GROUPS = { max: 1024, maxSize: 4e6, sizeCalculation: (_: number, key: string) => key.length };

/** Selects the best host for one instance, using a cached ranking for each request shape. */
export class HostSelector {
  readonly #cache = new ShapeCache();
  /** By shape, groups and host lists: how many hosts their requests have passed over. */
  readonly #passedOver = new LRUCache<string, number>(MAX_TRACKED_GROUPS);
  #table: HostTable | undefined;

  /** Returns the cheapest candidate, or one up to `skip` places after it that only the strategy or shard puts there. */
  select(context: PlacementContext, skip = 0): Candidate | undefined {
    const { needs, fleet } = context;
    const best = new BestCandidates(context, skip);
    if (needs.memberships.length === 0 && !needs.definition.hosts) {
      this.#walk(context, best, Number.POSITIVE_INFINITY);
      return best.choice;
    }
    // The shape depends on the whole fleet, which this takes in slices.
    this.tableFor(context);
    // A `GroupRanking` is built once doing without it has cost as much.
    const key = `${needs.memberships.map(({ group }) => group)} ${listsKeyOf(needs)} ${shapeKeyOf(context)}`;
    const before = this.#passedOver.get(key) ?? 0;
    const limit = Math.max(0, NEGLIGIBLE_HOSTS + fleet.hosts.size / SLOTS_PER_HOST_PASSED - before);
    const isComplete = this.#walk(context, best, limit);
    const passed = isComplete ? best.considered - skip : Math.ceil(limit);
    if (passed > (isComplete ? NEGLIGIBLE_HOSTS : 0)) this.#passedOver.set(key, before + passed);
    return isComplete ? best.choice : this.#selectByGroups(groupContextOf(context), skip);
  }

  /** The hosts in the order in which `select` prefers them. */
  *hostsInOrder(context: PlacementContext): Generator<Host> {
    // The ranking has a host once for each way to use its pools.
    const withPools = new Set<Host>();
    const isFirst = (host: Host): boolean => host.pools.length === 0 || withPools.size < withPools.add(host).size;
    // The per-request rules only add to a cost, so a candidate is held back until the ranking has passed its total.
    const held = new Heap<Candidate & HeapItem>((a, b) => byCost(a, b) < 0);
    function* release(until?: Candidate): Generator<Host> {
      for (let next = held.first; next && (!until || byCost(next, until) < 0); next = held.first) {
        held.remove(next);
        if (isFirst(next.host)) yield next.host;
      }
    }
    for (const ranked of this.rankingFor(context).inOrder(context)) {
      if (held.first) yield* release(ranked);
      const candidate = applyPerRequestRules(ranked, context);
      if (candidate && candidate !== ranked) held.put({ ...candidate, heapIndex: -1 });
      else if (candidate && isFirst(ranked.host)) yield ranked.host;
    }
    yield* release();
  }

  /** The up-to-date ranking of the request's shape. */
  rankingFor(context: PlacementContext): Ranking {
    const ranking = this.cached('', context, (table) => new Ranking(table));
    ranking.catchUp(context);
    return ranking;
  }

  /** Any kind of data about the request's shape, for as long as the host table is in use. */
  cached<Entry extends CacheEntry>(
    kind: string,
    context: PlacementContext,
    create: (table: HostTable) => Entry,
  ): Entry {
    const table = this.tableFor(context);
    return this.#cache.get(kind + shapeKeyOf(context), () => create(table));
  }

  /**
   * The only hosts that a move's destinations, the caller's list or a hard affinity group allow, if they are few. `max`
   * limits those that a `GroupRanking` could stand in for.
   */
  shortlistOf(context: PlacementContext, group: GroupMembership | undefined, max = MAX_SHORTLIST): Host[] | undefined {
    const { targetHosts, onlyHosts } = context.needs;
    const isShort = targetHosts && targetHosts.length <= MAX_SHORTLIST;
    const names = isShort ? targetHosts : onlyHosts && onlyHosts.size <= max ? [...onlyHosts] : undefined;
    if (names) return names.flatMap((name) => context.fleet.hosts.get(name) ?? []);
    return group && this.#hostsOf(group, context, group.level === 'host' ? MAX_SHORTLIST : max);
  }

  clearCache(): void {
    this.#cache.clear();
  }

  tableFor(context: PlacementContext): HostTable {
    while (!this.#table?.catchUp(context)) {
      this.#cache.clear();
      this.#table = new HostTable(context.fleet, [...context.needs.totals.keys()].filter(isOrdinaryClass));
    }
    countScarceClasses(context.fleet, context.budget);
    return this.#table;
  }

  /** Applies the per-request rules in order of cost. Returns false if that would take more than `limit` hosts. */
  #walk(context: PlacementContext, best: BestCandidates, limit: number): boolean {
    const { needs, fleet } = context;
    // Each slice evaluates a shortlist anew, and every part makes that slower.
    const max = Math.min(limit, MAX_SHORTLIST / (needs.definition.parts?.length || 1));
    const affinityOf = (isSoft: boolean): GroupMembership | undefined =>
      needs.memberships.find(
        (group) => group.policy === 'affinity' && group.soft === isSoft && fleet.groups.domains(group).size > 0,
      );
    const shortlist = this.shortlistOf(context, affinityOf(false), max);
    if (shortlist) {
      for (const host of shortlist) best.consider(bestCandidateOn(host, context));
      return true;
    }
    if (limit === 0) return false;
    // A soft affinity group's own hosts may be far down the ranking, so they are evaluated first.
    const soft = affinityOf(true);
    const own = soft && this.#hostsOf(soft, context, max);
    for (const host of own ?? []) best.consider(bestCandidateOn(host, context));
    const elsewhere = own ? furtherDomainCostOf(needs, fleet) : 0;
    return best.takeFrom(this.rankingFor(context).inOrder(context), elsewhere, limit, own && new Set(own));
  }

  /** The hosts in the domains of a group, if there are at most `max`. */
  #hostsOf(group: GroupMembership, context: PlacementContext, max: number): Host[] | undefined {
    const table = this.tableFor(context);
    const hosts: Host[] = [];
    for (const name of context.fleet.groups.domains(group).keys()) {
      const slots = table.slotsIn(group.level, name);
      if (hosts.length + slots.length > max) return undefined;
      for (const slot of slots) if (table.hostAt(slot)) hosts.push(table.hostAt(slot) as Host);
    }
    return hosts;
  }

  #selectByGroups(context: PlacementContext, skip: number): Candidate | undefined {
    const ranking = this.cached('groups', context, (table) => new GroupRanking(table, context.needs));
    const best = new BestCandidates(context, skip);
    for (const domain of ranking.inOrder(context)) {
      if (!best.mayImproveWith(domain.best)) break;
      best.takeFrom(domain.candidates, domain.extraCost, Number.POSITIVE_INFINITY);
    }
    return best.choice;
  }
}

/** The `skip + 1` cheapest of the candidates seen so far, with the per-request rules applied. */
class BestCandidates {
  considered = 0;
  readonly #kept: Candidate[] = [];
  readonly #context: PlacementContext;
  readonly #skip: number;

  constructor(context: PlacementContext, skip: number) {
    this.#context = context;
    this.#skip = skip;
  }

  get choice(): Candidate | undefined {
    const kept = this.#kept;
    if (kept.length < 2) return kept[0];
    const limit = (kept[0] as Candidate).cost + strategyAndShardWeightOf(this.#context.fleet.policy);
    return kept.findLast(({ cost }) => cost <= limit);
  }

  mayImproveWith({ cost, host }: Pick<Candidate, 'cost' | 'host'>): boolean {
    const worst = this.#kept[this.#skip];
    return !worst || (cost - worst.cost || byName(host, worst.host)) < 0;
  }

  consider(ranked: Candidate | undefined): Candidate | undefined {
    const kept = this.#kept;
    const candidate = ranked && applyPerRequestRules(ranked, this.#context);
    if (candidate) kept.splice(kept.findLastIndex((other) => byCost(other, candidate) < 0) + 1, 0, candidate);
    if (kept.length > this.#skip + 1) kept.pop();
    this.considered += 1;
    return candidate;
  }

  /**
   * Considers candidates in order of cost, to each of which the per-request rules add at least `minExtra`, until no
   * later one can be better. Returns false if it stopped at `limit` instead.
   */
  takeFrom(inOrder: Iterable<Candidate>, minExtra: number, limit: number, done?: ReadonlySet<Host>): boolean {
    for (const ranked of inOrder) {
      if (done?.has(ranked.host)) continue;
      const bound = minExtra === 0 ? ranked : { ...ranked, cost: ranked.cost + minExtra };
      const worst = this.#kept[this.#skip];
      if (worst && byCost(worst, bound) <= 0) break;
      if (this.considered >= limit + this.#skip) return false;
      const candidate = this.consider(ranked);
      if (candidate?.cost === bound.cost && this.#kept[this.#skip] === candidate) break;
    }
    return true;
  }
}
