import {
  arrangementOf,
  evictionCeilingOf,
  type Fleet,
  type Host,
  type InstanceEntity,
  mayEvictTogether,
  type Needs,
  type Proposal,
  poolSharesOf,
  TentativeChanges,
} from '@berth/state';
import { furtherNodesIn } from '../costs/numa-nodes.ts';
import { roomOn } from '../multi-instance/host-rooms.ts';
import { PartialPlacement } from '../multi-instance/partial-placement.ts';
import { fill, findPlacements } from '../multi-instance/place-instances.ts';
import {
  type Candidate,
  type PlacementContext,
  passesCacheableMatchRules,
  passesPerRequestMatchRules,
} from '../scoring/candidates.ts';
import type { HostSelector } from '../selection/host-selector.ts';
import { Progress } from '../slices/sliced-search.ts';
import { evictionScopes } from './eviction-scopes.ts';
import { InstanceTableCache } from './instance-table.ts';
import { type CostBound, costBoundOn, highestPriority, isCheaper, preemptionCostOf } from './preemption-cost.ts';
import { PreemptionRanking, type RankedHost } from './preemption-ranking.ts';
import {
  dropUnneededVictims,
  evictionCostOf,
  selectVictimsOnFewestNodes,
  upToLowestSufficientPriority,
  type VictimChoice,
} from './select-victims.ts';
import {
  instancesOf,
  type VictimCandidate,
  type VictimCriteria,
  VictimFinder,
  victimCandidatesAmong,
} from './victim-candidates.ts';
import { evictorOf, selectVictimsOnHost } from './victims-on-host.ts';

/** Limits on the search. Beyond them the victims may not be the cheapest, but every one is still needed. */
const MAX_HOSTS_COMPARED = 128;
const MAX_CANDIDATES_FOR_EXACT_SEARCH = 32;
const MAX_PLACEMENT_ATTEMPTS = 20_000;
/** From this size on, a hard group's search has a ranking of its own, and passes over each forbidden host only once. */
const MIN_COUNT_FOR_OWN_RANKING = 32;

type Victims = readonly VictimCandidate[];
type ResumableContext = PlacementContext & { readonly progress: Progress };

/** Placements, and the instances that must leave first. */
export interface PlacementsAndVictims {
  readonly placements: Proposal[];
  readonly victims: readonly InstanceEntity[];
}

export interface LaterPlacements extends PlacementsAndVictims {
  readonly expectedStart: number | undefined;
}

/** Selects the cheapest victims for a request that doesn't fit the free capacity. It leaves the fleet unchanged. */
export class Preemptor {
  readonly #selector: HostSelector;
  readonly #tables = { byPriority: new InstanceTableCache(false), byEnd: new InstanceTableCache(true) };

  constructor(selector: HostSelector) {
    this.#selector = selector;
  }

  preempt(context: PlacementContext, count: number, criteria: VictimCriteria): PlacementsAndVictims | undefined {
    const { needs, fleet, budget, progress = new Progress() } = context;
    const isResumed = !progress.isEmpty;
    if (!context.progress && count > 1 && budget.search?.isStoppable)
      return budget.search.unstoppable(() => this.preempt(context, count, criteria));
    const { chosen } = progress.of('victims', () => ({
      chosen:
        count === 1
          ? this.#victimsForOne(context, criteria, context.progress)
          : this.#victimsForMany({ ...context, progress }, count, criteria),
    }));
    if (!chosen) {
      budget.rememberLimit();
      return undefined;
    }
    const present = chosen.filter(({ instance }) => !isResumed || isStillCandidate(instance, criteria, needs, fleet));
    const found = this.#admitWithout(present, { ...context, progress: context.progress?.nested('admission') }, count);
    const isAllowed = found && (criteria.waitsForEnds || mayEvictTogether(needs, found.victims, fleet));
    if (isAllowed || !isResumed) return isAllowed ? found : undefined;
    // The victims were chosen in earlier slices, and the fleet has changed since.
    progress.clear();
    return this.preempt(context, count, criteria);
  }

  /** Returns false only if no eviction could make the request fit on this host. */
  mightPreemptOn(host: Host, context: PlacementContext, criteria: VictimCriteria): boolean {
    if (!passesCacheableMatchRules(host, context)) return false;
    const table = this.#tablesFor(criteria).of(host, context.fleet);
    return costBoundOn(host, table, context.needs, criteria, host.pools.length > 0) !== undefined;
  }

  #tablesFor({ waitsForEnds }: VictimCriteria): InstanceTableCache {
    return waitsForEnds ? this.#tables.byEnd : this.#tables.byPriority;
  }

  #admitWithout(chosen: Victims, context: PlacementContext, count: number): PlacementsAndVictims | undefined {
    const { needs, fleet } = context;
    const instances = instancesOf(chosen);
    const placements = TentativeChanges.whatIf(fleet, (tentative) => {
      const find = (step: string): Proposal[] | undefined =>
        findPlacements({ ...context, progress: context.progress?.nested(step) }, count, this.#selector);
      tentative.remove(instances);
      // The victims' pool shares hold their data, so a placement that leaves those alone is better at any cost.
      const shares = instances.flatMap((instance) => poolSharesOf(instance, fleet) ?? []);
      const sparing = TentativeChanges.whatIf(fleet, (kept) => {
        for (const { allocations } of shares) kept.hold(allocations);
        return find('sparing');
      });
      return sparing ?? (shares.length > 0 ? find('freely') : undefined);
    });
    if (!placements) return undefined;
    const task = { needs, placements, instances: placements.map(({ instance }) => instance) };
    const victims = arrangementOf([task], instances, fleet)?.victims;
    return victims && { placements, victims };
  }

  /** Branch and bound: visits hosts by ascending cost bound until no remaining host can beat the best victims. */
  #victimsForOne(
    context: PlacementContext,
    criteria: VictimCriteria,
    progress?: Progress,
    ownRankings?: Progress,
  ): Victims | undefined {
    const finder = new VictimFinder(context, criteria, 1);
    const hopeless = progress?.of('hopeless', () => new Set<Host>());
    let best: VictimChoice | undefined;
    let compared = 0;
    for (const { host, bound } of this.#rankedHosts(context, criteria, finder, ownRankings)) {
      if (best && (!isCheaper(bound.cost, evictionCostOf(best)) || ++compared > MAX_HOSTS_COMPARED)) break;
      if (hopeless?.has(host)) continue;
      const choice = selectVictimsOnHost(host, bound, finder, context, criteria);
      if (choice && (!best || isCheaper(evictionCostOf(choice), evictionCostOf(best)))) best = choice;
      if (best || !hopeless) continue;
      context.budget.rememberLimit();
      context.budget.checkSlice(hopeless.add(host).size);
    }
    return best?.victims;
  }

  #victimsForMany(context: ResumableContext, count: number, criteria: VictimCriteria): Victims | undefined {
    const { fleet, progress, budget } = context;
    const once = (key: string, work: () => Victims | undefined): Victims | undefined =>
      progress.of(key, () => ({ victims: work() })).victims;
    const furtherNodesIfFits = (key: string): (() => number | undefined) =>
      progress.replay(key, (own) => {
        budget.checkSlice();
        const placements = findPlacements({ ...context, progress: own }, count, this.#selector);
        return placements && furtherNodesIn(placements, fleet);
      });
    const problem = { fleet, needs: evictorOf(context, criteria), maxTries: MAX_PLACEMENT_ATTEMPTS / count };
    const few = once('few', () => this.#firstCandidates(context, count, criteria)) as Victims;
    if (few.length <= MAX_CANDIDATES_FOR_EXACT_SEARCH) {
      const exact = selectVictimsOnFewestNodes(few, problem, furtherNodesIfFits('exact'));
      // Where quotas limit the victims, that search is not exact.
      if (exact || fleet.tenants.borrowed === 0) return exact?.victims;
    }
    const oneByOne = (key: string, own: VictimCriteria): Victims | undefined =>
      once(key, () => this.#victimsOneByOne(context, count, own, progress.nested(`${key}: steps`)));
    const victims =
      oneByOne('one by one', criteria) ?? once('at once', () => this.#victimsAllAtOnce(context, count, criteria));
    if (!victims) return undefined;
    // Once the highest victim priority is known, all lower ones cost the same, so fewer victims may be enough.
    const priorityFloor = highestPriority(victims);
    const isMixed = victims.some(({ priority }) => priority < priorityFloor);
    const other = isMixed ? oneByOne('above a floor', { ...criteria, priorityFloor }) : undefined;
    const fewer = other && isCheaper(preemptionCostOf(other), preemptionCostOf(victims)) ? other : victims;
    if (fewer.length > problem.maxTries) return fewer;
    const reprieve = furtherNodesIfFits('reprieve');
    // A later slice may find that they are no longer enough, which `preempt` deals with.
    return dropUnneededVictims(fewer, { ...problem, fits: () => reprieve() !== undefined }) ?? fewer;
  }

  /** Places the instances one at a time, and selects victims for each that doesn't fit. */
  #victimsOneByOne(
    context: PlacementContext,
    count: number,
    criteria: VictimCriteria,
    progress: Progress,
  ): Victims | undefined {
    const victims = progress.of('victims', (): VictimCandidate[] => []);
    const reached = progress.of('reached', () => ({ size: 0 }));
    const isLargeGroup = count >= MIN_COUNT_FOR_OWN_RANKING && context.needs.memberships.some(({ soft }) => !soft);
    const ownRankings = isLargeGroup ? progress.nested('rankings') : undefined;
    return TentativeChanges.whatIf(context.fleet, (tentative) =>
      PartialPlacement.run(context, (partial) => {
        tentative.remove(instancesOf(victims));
        const next = (): Candidate | undefined => {
          for (;;) {
            const candidate = this.#selector.select(context);
            if (candidate) return candidate;
            // A member that no longer fitted after a slice may have forbidden hosts that were set aside.
            if (partial.size < reached.size) ownRankings?.clear();
            reached.size = partial.size;
            const own = progress.nested(`${partial.size} placed, ${victims.length} victims`);
            const more = this.#victimsForOne(context, criteria, own, ownRankings);
            if (!more) return undefined;
            tentative.remove(instancesOf(more));
            victims.push(...more);
          }
        };
        fill(partial, count, next, progress);
        return partial.size === count ? victims : undefined;
      }),
    );
  }

  /**
   * With groups, parts or pools, an early choice can be wrong. This places as if all of a scope's candidates had left.
   */
  #victimsAllAtOnce(context: ResumableContext, count: number, criteria: VictimCriteria): Victims | undefined {
    const { needs, fleet, budget, progress } = context;
    const hasChoices = [...fleet.hosts.values()].some(({ providers, pools }) => providers.length + pools.length > 1);
    if (!hasChoices && needs.memberships.every(({ soft }) => soft)) return undefined;
    // It would search the providers of every host again, in one step.
    budget.hitLimit ||= budget.forProviders.isUsedUp;
    if (budget.forProviders.isUsedUp) return undefined;
    const tables = { hosts: this.#selector.tableFor(context), instances: this.#tablesFor(criteria) };
    const scopes = evictionScopes(count, criteria, tables, context, progress.nested('scopes'));
    const state = progress.of('scopes tried', () => ({ tried: 0, best: undefined as Victims | undefined }));
    // What is tried in one scope is not kept, so those searches get no progress and run to their ends.
    const within = { ...context, progress: undefined };
    const fits = (): boolean => findPlacements(within, count, this.#selector) !== undefined;
    for (const { hosts, cost } of scopes.slice(state.tried)) {
      if (state.best && highestPriority(state.best) <= Math.max(criteria.priorityFloor, cost[0] as number)) break;
      const finder = new VictimFinder(context, criteria, count);
      const candidates = new Map(
        hosts.flatMap((host) => finder.candidatesFor(host)).map((each) => [each.instance, each]),
      );
      const eligible = upToLowestSufficientPriority([...candidates.values()], { fleet, fits, maxTries: 0 }) ?? [];
      const isBetter = eligible.length > 0 && (!state.best || highestPriority(eligible) < highestPriority(state.best));
      const needed = new Set(isBetter ? this.#admitWithout(eligible, within, count)?.victims : []);
      if (needed.size > 0) state.best = eligible.filter(({ instance }) => needed.has(instance));
      state.tried += 1;
      budget.checkSlice();
    }
    return state.best;
  }

  /** The victim candidates in the fleet, if they are few enough for the exact search, and else more than that. */
  #firstCandidates(context: PlacementContext, count: number, criteria: VictimCriteria): Victims {
    const finder = new VictimFinder(context, criteria, count);
    const candidates = new Map<InstanceEntity, VictimCandidate>();
    for (const { host } of this.#rankedHosts(context, criteria, finder)) {
      for (const candidate of finder.candidatesFor(host)) candidates.set(candidate.instance, candidate);
      if (candidates.size > MAX_CANDIDATES_FOR_EXACT_SEARCH) break;
    }
    return [...candidates.values()];
  }

  *#rankedHosts(
    context: PlacementContext,
    criteria: VictimCriteria,
    finder: VictimFinder,
    ownRankings?: Progress,
  ): Generator<Pick<RankedHost, 'host' | 'bound'>> {
    const { needs, fleet, budget } = context;
    const { hasRemoteVictims } = finder;
    const boundOn = (host: Host): CostBound | undefined =>
      roomOn(host, needs, true) === 0
        ? undefined
        : costBoundOn(host, this.#tablesFor(criteria).of(host, fleet), needs, criteria, hasRemoteVictims);
    const matches = (host: Host): boolean => passesCacheableMatchRules(host, context);
    const priorities = `${criteria.priorityFloor} to ${criteria.waitsForEnds ? 'the end' : evictionCeilingOf(needs.rank)}`;
    const [key, create] = [`preemption ${priorities} ${hasRemoteVictims}`, () => new PreemptionRanking(fleet)];
    const own = ownRankings?.of(key, create);
    const ranked =
      this.#selector
        .shortlistOf(context, finder.anchoredGroup)
        ?.flatMap((host) => {
          const bound = matches(host) && boundOn(host);
          return bound ? { host, bound } : [];
        })
        .sort(
          (a, b) => Number(isCheaper(b.bound.cost, a.bound.cost)) - Number(isCheaper(a.bound.cost, b.bound.cost)),
        ) ?? (own ?? this.#selector.cached(key, context, create)).inOrder(boundOn, matches, budget);
    for (const each of ranked) {
      if (finder.isForbidden(each.host)) own?.setAside(each.host);
      else if (passesPerRequestMatchRules(each.host, context)) yield each;
    }
  }
}

function isStillCandidate(instance: InstanceEntity, criteria: VictimCriteria, needs: Needs, fleet: Fleet): boolean {
  return fleet.isCounted(instance) && victimCandidatesAmong([instance], criteria, needs, fleet).length > 0;
}
