import { Heap, type HeapItem, sumOf } from '@berth/base';
import { byName, domainOf, type GroupMembership, type Host } from '@berth/state';
import { furtherDomainCostOf } from '../costs/preferences.ts';
import {
  applyPerRequestRules,
  bestCandidateOn,
  byCost,
  type Candidate,
  type PlacementContext,
} from '../scoring/candidates.ts';
import { filterAndScore } from '../scoring/profile.ts';
import type { DomainIndex } from '../selection/domain-index.ts';
import type { HostSelector } from '../selection/host-selector.ts';
import type { Progress } from '../slices/sliced-search.ts';
import { crossHostLimits, demandCapacity, groupCapacity, pooledDemands, remainingIn } from './flow-bound.ts';
import { HostRooms } from './host-rooms.ts';

/** What a domain could do for a number of instances. */
interface Rating {
  /** No more instances than this fit. */
  room: number;
  /** The highest `avoidanceCostOf` among the hosts that it needs for the instances, or for as many as fit. */
  avoidance: number;
  /** That of its best candidate, and the same with `avoidance` in place of that candidate's own. */
  cost: number;
  raisedCost: number;
  /** The best candidate's host, whose name breaks ties. */
  slot: number;
}

export interface RatedDomain extends Rating {
  readonly best: Candidate;
}

/** It must prefer more room, and less of the rest. */
export type DomainOrder = (a: Rating, b: Rating) => number;

/** Limits the hosts that count. */
interface Scope {
  readonly costLimit: number;
  /** They must have a domain at these levels, and that of `beside` at the `fixedLevels`. */
  readonly requiredLevels: readonly string[];
  readonly fixedLevels: readonly string[];
  readonly beside: Host;
}

interface Estimate extends Rating {
  readonly domain: number;
}

/**
 * Rates the domains of some groups for `count` instances. One pass over cached numbers gives each domain an estimate
 * that is at least as good as its rating, and the rules run only in the domains whose estimates come first.
 */
export class DomainRatings {
  readonly #count: number;
  readonly #context: PlacementContext;
  readonly #scope: Scope | undefined;
  readonly #rooms: HostRooms;
  readonly #domains: DomainIndex;
  /** By slot: its room, which is 0 outside the scope, and a lower bound on its cost before the per-request rules. */
  readonly #roomAt: Int32Array;
  readonly #boundAt: Float64Array;
  /** By domain: its room, where an earlier slice has rated it below its estimate. */
  readonly #knownRooms: Map<number, number> | undefined;
  readonly #estimates: Estimate[] = [];

  constructor(
    memberships: readonly GroupMembership[],
    count: number,
    context: PlacementContext,
    selector: HostSelector,
    { scope, progress }: { scope?: Scope; progress?: Progress },
  ) {
    this.#count = count;
    this.#context = context;
    this.#scope = scope;
    this.#rooms = HostRooms.of(context, selector);
    const { table } = this.#rooms;
    this.#domains = table.domainsBy([...new Set(memberships.map(({ level }) => level))].sort());
    this.#knownRooms = progress?.of(this.#domains, () => new Map<number, number>());
    this.#roomAt = new Int32Array(table.size);
    this.#boundAt = new Float64Array(table.size);
    this.#estimate(selector, this.#entryCostsOf(memberships));
  }

  /** Yields the domains with at least `minRoom()`, which may rise. The fleet must be as it was whenever it resumes. */
  *inOrder(order: DomainOrder, minRoom: () => number, isRuledOut?: (host: Host) => boolean): Generator<RatedDomain> {
    const { table } = this.#rooms;
    const { precedes } = table;
    const compare = (a: Rating, b: Rating): number =>
      order(a, b) || (a.slot === b.slot ? 0 : precedes(a.slot, b.slot) ? -1 : 1);
    const rated = new Heap<RatedDomain & HeapItem>((a, b) => compare(a, b) < 0);
    for (const estimate of lazilySorted(this.#estimates, compare, minRoom)) {
      const domain = isRuledOut?.(table.hostAt(estimate.slot) as Host) ? undefined : this.#rateAndKeep(estimate);
      if (domain) rated.put({ ...domain, heapIndex: -1 });
      // No later domain's rating can precede this estimate.
      for (let first = rated.first; first && compare(first, estimate) <= 0; first = rated.first) {
        rated.remove(first);
        if (first.room >= minRoom()) yield first;
      }
    }
    for (const domain of rated.inOrder()) if (domain.room >= minRoom()) yield domain;
  }

  /** By domain: the least that a soft affinity group with members adds to the cost there. */
  #entryCostsOf([membership]: readonly GroupMembership[]): Float64Array | undefined {
    const { needs, fleet } = this.#context;
    if (!membership?.soft || fleet.groups.domains(membership).size === 0) return undefined;
    const { table } = this.#rooms;
    const costs = new Float64Array(this.#domains.count).fill(furtherDomainCostOf(needs, fleet));
    for (const name of fleet.groups.domains(membership).keys()) {
      const [slot] = table.slotsIn(membership.level, name);
      if (slot !== undefined) costs[this.#domains.domainAt[slot] as number] = 0;
    }
    return costs;
  }

  #estimate(selector: HostSelector, entryCosts: Float64Array | undefined): void {
    const [context, rooms, scope] = [this.#context, this.#rooms, this.#scope];
    const { table } = rooms;
    const { slots, starts, count } = this.#domains;
    const ranking = selector.rankingFor(context);
    ranking.evaluateUnbounded(0, context);
    const roomAt = rooms.reader(context);
    const fixed = scope?.fixedLevels.length ? table.domainsBy(scope.fixedLevels).domainAt : undefined;
    const within = scope && fixed?.[table.slotOf(scope.beside)];
    const costLimit = scope?.costLimit ?? Number.POSITIVE_INFINITY;
    for (let domain = 0; domain < count; domain++) {
      let estimate: Estimate | undefined;
      for (let at = starts[domain] as number; at < (starts[domain + 1] as number); at++) {
        const slot = slots[at] as number;
        const room = fixed?.[slot] === within ? roomAt(slot) : 0;
        if (room === 0) continue;
        const bound = ranking.boundAt(slot, context);
        const cost = bound + (entryCosts?.[domain] ?? 0);
        if (cost >= costLimit) continue;
        this.#roomAt[slot] = room;
        this.#boundAt[slot] = bound;
        const avoidance = rooms.avoidanceAt(slot);
        estimate ??= { domain, room: 0, avoidance, cost, raisedCost: cost, slot };
        estimate.room += room;
        estimate.avoidance = Math.min(estimate.avoidance, avoidance);
        if (cost < estimate.cost || (cost === estimate.cost && table.precedes(slot, estimate.slot)))
          Object.assign(estimate, { cost, raisedCost: cost, slot });
      }
      if (!estimate) continue;
      estimate.room = Math.min(estimate.room, this.#knownRooms?.get(domain) ?? estimate.room);
      this.#estimates.push(estimate);
    }
  }

  #rateAndKeep(estimate: Estimate): RatedDomain | undefined {
    const rated = this.#rate(estimate.domain);
    if (this.#knownRooms && (rated?.room ?? 0) < estimate.room) {
      this.#knownRooms.set(estimate.domain, rated?.room ?? 0);
      this.#context.budget.checkSlice();
    }
    return rated;
  }

  #rate(domain: number): RatedDomain | undefined {
    const [context, rooms] = [this.#context, this.#rooms];
    const { needs, fleet, profile } = context;
    const { costLimit = Number.POSITIVE_INFINITY, requiredLevels = [] } = this.#scope ?? {};
    const hostAt = (slot: number): Host => rooms.table.hostAt(slot) as Host;
    const slots: number[] = [];
    let best: Candidate | undefined;
    for (const slot of this.#domains.slotsIn(domain)) {
      const host = hostAt(slot);
      if (this.#roomAt[slot] === 0 || requiredLevels.some((level) => domainOf(host, level) === undefined)) continue;
      const cost = (this.#boundAt[slot] as number) + filterAndScore(profile.perRequest, host, needs, fleet);
      if (cost >= costLimit) continue;
      if (!best || (cost - best.cost || byName(host, best.host)) < 0) {
        const ranked = bestCandidateOn(host, context);
        const candidate = ranked && applyPerRequestRules(ranked, context);
        if (!candidate || candidate.cost >= costLimit) continue;
        if (!best || byCost(candidate, best) < 0) best = candidate;
      }
      slots.push(slot);
    }
    if (!best) return undefined;
    const roomOf = (some: readonly number[]): number =>
      Math.min(
        sumOf(some, (slot) => this.#roomAt[slot] as number),
        sharedRoomOn(some.map(hostAt), context),
      );
    const room = roomOf(slots);
    const levels = [...new Set(slots.map((slot) => rooms.avoidanceAt(slot)))].sort((a, b) => a - b);
    const isEnough = (level: number): boolean =>
      level === levels.at(-1) ||
      roomOf(slots.filter((slot) => rooms.avoidanceAt(slot) <= level)) >= Math.min(room, this.#count);
    const avoidance = levels.find(isEnough) as number;
    const slot = rooms.table.slotOf(best.host);
    const raisedCost = best.cost + Math.max(0, avoidance - rooms.avoidanceAt(slot));
    return { best, room, avoidance, cost: best.cost, raisedCost, slot };
  }
}

/** The first estimate usually is the only one needed, so the others are sorted only after it. */
function* lazilySorted(
  estimates: readonly Estimate[],
  compare: (a: Rating, b: Rating) => number,
  minRoom: () => number,
): Generator<Estimate> {
  const least = minRoom();
  let first: Estimate | undefined;
  for (const estimate of estimates)
    if (estimate.room >= least && (!first || compare(estimate, first) < 0)) first = estimate;
  if (!first) return;
  yield first;
  const needed = minRoom();
  const rest = estimates.filter((estimate) => estimate !== first && estimate.room >= needed).sort(compare);
  for (const estimate of rest) if (estimate.room >= minRoom()) yield estimate;
}

/** An upper bound on the instances that the hosts' pools, and the hard limits by domain, allow on them together. */
export function sharedRoomOn(hosts: readonly Host[], { needs, fleet }: PlacementContext): number {
  const limits = [
    ...pooledDemands(needs, hosts).map((demand) => demandCapacity(demand, needs)),
    ...crossHostLimits(needs).map((membership) => groupCapacity(membership, fleet)),
  ];
  return Math.min(Number.MAX_SAFE_INTEGER, ...limits.map((limit) => remainingIn(hosts, limit)));
}
