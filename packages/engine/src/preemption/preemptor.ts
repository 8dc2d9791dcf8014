import {
  arrangementOf,
  type Host,
  type InstanceEntity,
  type Proposal,
  poolSharesOf,
  TentativeChanges,
} from '@berth/state';
import { furtherNodesIn, furtherNodesOf } from '../costs/numa-nodes.ts';
import { PartialPlacement } from '../multi-instance/partial-placement.ts';
import { findPlacements } from '../multi-instance/place-instances.ts';
import {
  applyPerRequestRules,
  bestCandidateOn,
  type PlacementContext,
  passesCacheableMatchRules,
  passesPerRequestMatchRules,
  picksFor,
} from '../scoring/candidates.ts';
import type { HostSelector } from '../selection/host-selector.ts';
import { Deficit } from './deficit.ts';
import { InstanceTableCache } from './instance-table.ts';
import { type CostBound, costBoundOn, highestPriority, isCheaper, preemptionCostOf } from './preemption-cost.ts';
import { PreemptionRanking, type RankedHost } from './preemption-ranking.ts';
import {
  dropUnneededVictims,
  evictionCostOf,
  selectVictimsOnFewestNodes,
  upToLowestSufficientPriority,
  type VictimChoice,
  type VictimProblem,
  victimsIfSufficient,
} from './select-victims.ts';
import { type VictimCandidate, type VictimCriteria, VictimFinder, victimCandidatesAmong } from './victim-candidates.ts';

/** Limits on the search. Beyond them the victims may not be the cheapest, but every one is still needed. */
const MAX_TRIES_PER_HOST = 2000;
const MAX_HOSTS_COMPARED = 128;
const MAX_CANDIDATES_FOR_EXACT_SEARCH = 32;
const MAX_PLACEMENT_ATTEMPTS = 20_000;

type Victims = readonly VictimCandidate[];

/** Placements, and the instances that must leave first. */
export interface PlacementsAndVictims {
  readonly placements: Proposal[];
  readonly victims: readonly InstanceEntity[];
}

/** Selects the cheapest victims for a request that doesn't fit the free capacity. It leaves the fleet unchanged. */
export class Preemptor {
  readonly #selector: HostSelector;
  readonly #tables = new InstanceTableCache();

  constructor(selector: HostSelector) {
    this.#selector = selector;
  }

  preempt(context: PlacementContext, count: number, criteria: VictimCriteria): PlacementsAndVictims | undefined {
    const chosen =
      count === 1 ? this.#victimsForOne(context, criteria) : this.#victimsForMany(context, count, criteria);
    return chosen && this.#admitWithout(chosen, context, count);
  }

  /** Returns false only if no eviction could make the request fit on this host. */
  mightPreemptOn(host: Host, context: PlacementContext, criteria: VictimCriteria): boolean {
    if (!passesCacheableMatchRules(host, context)) return false;
    const table = this.#tables.of(host, context.fleet);
    return costBoundOn(host, table, context.needs, criteria, host.pools.length > 0) !== undefined;
  }

  #admitWithout(chosen: Victims, context: PlacementContext, count: number): PlacementsAndVictims | undefined {
    const { needs, fleet } = context;
    const instances = chosen.map(({ instance }) => instance);
    const placements = TentativeChanges.whatIf(fleet, (tentative) => {
      const find = (): Proposal[] | undefined => findPlacements(context, count, this.#selector);
      tentative.remove(instances);
      // The victims' pool shares hold their data, so a placement that leaves those alone is better at any cost.
      const shares = instances.flatMap((instance) => poolSharesOf(instance, fleet) ?? []);
      const sparing = TentativeChanges.whatIf(fleet, (kept) => {
        for (const { allocations } of shares) kept.hold(allocations);
        return find();
      });
      return sparing ?? (shares.length > 0 ? find() : undefined);
    });
    if (!placements) return undefined;
    const task = { needs, placements, instances: placements.map(({ instance }) => instance) };
    const victims = arrangementOf([task], instances, fleet)?.victims;
    return victims && { placements, victims };
  }

  /** Branch and bound: visits hosts by ascending cost bound until no remaining host can beat the best victims. */
  #victimsForOne(context: PlacementContext, criteria: VictimCriteria): Victims | undefined {
    const finder = new VictimFinder(context, criteria, 1);
    let best: VictimChoice | undefined;
    let compared = 0;
    for (const { host, bound } of this.#rankedHosts(context, criteria, finder)) {
      if (best && (!isCheaper(bound.cost, evictionCostOf(best)) || ++compared > MAX_HOSTS_COMPARED)) break;
      const choice = selectVictimsOnHost(host, bound, finder, context, criteria);
      if (choice && (!best || isCheaper(evictionCostOf(choice), evictionCostOf(best)))) best = choice;
    }
    return best?.victims;
  }

  #victimsForMany(context: PlacementContext, count: number, criteria: VictimCriteria): Victims | undefined {
    const fits = (): boolean => findPlacements(context, count, this.#selector) !== undefined;
    const problem = { fleet: context.fleet, fits, maxTries: MAX_PLACEMENT_ATTEMPTS / count };
    const few = this.#allCandidates(context, count, criteria, MAX_CANDIDATES_FOR_EXACT_SEARCH);
    if (few.length <= MAX_CANDIDATES_FOR_EXACT_SEARCH) {
      return selectVictimsOnFewestNodes(few, problem, () => {
        const placements = findPlacements(context, count, this.#selector);
        return placements && furtherNodesIn(placements, context.fleet);
      })?.victims;
    }
    const victims =
      this.#victimsOneByOne(context, count, criteria) ?? this.#victimsAllAtOnce(context, count, criteria, problem);
    if (!victims) return undefined;
    // Once the highest victim priority is known, all lower ones cost the same, so fewer victims may be enough.
    const priorityFloor = highestPriority(victims);
    const isMixed = victims.some(({ priority }) => priority < priorityFloor);
    const other = isMixed ? this.#victimsOneByOne(context, count, { ...criteria, priorityFloor }) : undefined;
    const fewer = other && isCheaper(preemptionCostOf(other), preemptionCostOf(victims)) ? other : victims;
    return fewer.length <= problem.maxTries ? dropUnneededVictims(fewer, problem) : fewer;
  }

  /** Places the instances one at a time, and selects victims for each that doesn't fit. */
  #victimsOneByOne(context: PlacementContext, count: number, criteria: VictimCriteria): Victims | undefined {
    return TentativeChanges.whatIf(context.fleet, (tentative) =>
      PartialPlacement.run(context, (partial) => {
        const victims: VictimCandidate[] = [];
        while (partial.size < count) {
          if (partial.addCandidate(this.#selector.select(context))) continue;
          const more = this.#victimsForOne(context, criteria);
          if (!more) return undefined;
          tentative.remove(more.map(({ instance }) => instance));
          victims.push(...more);
        }
        return victims;
      }),
    );
  }

  /** With groups, parts or pools, an early choice can be wrong. This places as if all candidates were evicted. */
  #victimsAllAtOnce(
    context: PlacementContext,
    count: number,
    criteria: VictimCriteria,
    problem: VictimProblem,
  ): Victims | undefined {
    const { needs, fleet } = context;
    const hasChoices = [...fleet.hosts.values()].some(({ providers, pools }) => providers.length + pools.length > 1);
    if (!hasChoices && needs.memberships.every(({ soft }) => soft)) return undefined;
    const eligible = upToLowestSufficientPriority(this.#allCandidates(context, count, criteria), problem);
    const victims = new Set(eligible && this.#admitWithout(eligible, context, count)?.victims);
    return victims.size > 0 ? eligible?.filter(({ instance }) => victims.has(instance)) : undefined;
  }

  /** All victim candidates in the fleet. It stops early once it has more than `max`. */
  #allCandidates(
    context: PlacementContext,
    count: number,
    criteria: VictimCriteria,
    max = Number.POSITIVE_INFINITY,
  ): Victims {
    const finder = new VictimFinder(context, criteria, count);
    const candidates = new Map<InstanceEntity, VictimCandidate>();
    for (const { host } of this.#rankedHosts(context, criteria, finder)) {
      for (const candidate of finder.candidatesFor(host)) candidates.set(candidate.instance, candidate);
      if (candidates.size > max) break;
    }
    return [...candidates.values()];
  }

  *#rankedHosts(
    context: PlacementContext,
    criteria: VictimCriteria,
    { hasRemoteVictims }: VictimFinder,
  ): Generator<RankedHost> {
    const priorities = criteria.anyPriority ? 'any' : `${criteria.priorityFloor} to ${context.needs.rank.priority}`;
    const ranking = this.#selector.cached(
      `preemption ${priorities} ${hasRemoteVictims}`,
      context,
      () => new PreemptionRanking(context.fleet),
    );
    const inOrder = ranking.inOrder(
      (host) => costBoundOn(host, this.#tables.of(host, context.fleet), context.needs, criteria, hasRemoteVictims),
      (host) => passesCacheableMatchRules(host, context),
    );
    for (const ranked of inOrder) if (passesPerRequestMatchRules(ranked.host, context)) yield ranked;
  }
}

function selectVictimsOnHost(
  host: Host,
  { likelyVictim }: CostBound,
  finder: VictimFinder,
  context: PlacementContext,
  criteria: VictimCriteria,
): VictimChoice | undefined {
  const { needs, fleet } = context;
  // The request mix caches free capacity and would miss these untracked changes. Feasibility doesn't depend on it.
  const withoutMix = { ...context, mix: undefined };
  const furtherNodesIfFits = (): number | undefined => {
    const candidate = bestCandidateOn(host, withoutMix);
    if (!candidate || !applyPerRequestRules(candidate, context)) return undefined;
    return host.numaNodes.length === 0 ? 0 : furtherNodesOf(picksFor(candidate, withoutMix) ?? []);
  };
  // Fast path: if evicting the likely victim is enough, it meets the bound and needs no search.
  const alone = victimCandidatesAmong(likelyVictim ? [likelyVictim] : [], criteria, needs, fleet);
  return fleet.untracked(() => {
    const likely = alone.length > 0 ? victimsIfSufficient(alone, fleet, furtherNodesIfFits) : undefined;
    if (likely?.furtherNodes === 0) return likely;
    const problem = { fleet, maxTries: MAX_TRIES_PER_HOST, deficit: new Deficit(host, needs) };
    return selectVictimsOnFewestNodes(finder.candidatesFor(host), problem, furtherNodesIfFits);
  });
}
