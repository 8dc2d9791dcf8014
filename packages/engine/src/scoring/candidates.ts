// Evaluates one host for one instance: filter, fit and score. The host's own tree (the host side) and its pools (the
// pool side) are evaluated separately, so that each result can be cached until that side changes.
import { byName, type Fleet, type Host, type Needs, type Pick } from '@berth/state';
import type { MixSnapshot } from '../dense/mix-snapshot.ts';
import { type PoolSplit, poolSplitsOf } from '../providers/pool-splits.ts';
import { findProviders } from '../providers/provider-search.ts';
import type { SearchBudget } from '../providers/search-budget.ts';
import type { Progress } from '../slices/sliced-search.ts';
import { filterAndScore, type PartialCost, roundedCostOf, type SchedulingProfile } from './profile.ts';

/** What the engine needs while it places one request. */
export interface PlacementContext {
  readonly needs: Needs;
  readonly fleet: Fleet;
  readonly profile: SchedulingProfile;
  readonly budget: SearchBudget;
  /** The recent requests, for which the `dense` strategy keeps capacity usable. Without them, `dense` packs. */
  readonly mix?: MixSnapshot;
  /** Set if the search runs in slices, and in each of them starts from the fleet without changes of its own. */
  readonly progress?: Progress;
  /** Memoized by `shapeKeyOf`. */
  shapeKey?: string;
}

/** A feasible host for one instance, with the split between its tree and its pools, and its cost. */
export interface Candidate {
  readonly host: Host;
  readonly split: PoolSplit;
  readonly cost: number;
  /** The unrounded terms of `cost`, while the pools' side is still to be added. */
  readonly partialCost?: PartialCost;
  /** Set only on a candidate that was computed for the current request and uses no pool. */
  readonly picks?: Pick[];
}

/** The key of a request's shape. For one `mix`, equal keys mean equal `hostSideCandidates` and `poolSideCost`. */
export function shapeKeyOf(context: PlacementContext): string {
  if (context.shapeKey !== undefined) return context.shapeKey;
  const { needs, fleet, profile } = context;
  const { parts, isolate, sameSubtree } = needs.definition;
  const terms: unknown[] = [parts, isolate, sameSubtree, fleet.reservations.cacheKey(needs)];
  for (const { constraints, costs } of [profile.steady, profile.volatile]) {
    for (const constraint of constraints) terms.push(constraint.shape?.(needs, fleet));
    for (const { cost } of costs) terms.push(cost.shape?.(needs, fleet));
  }
  // Only the amounts are added: the class names are already in the shape of the `resource-classes` constraint.
  for (const total of needs.totals.values()) terms.push(total);
  context.shapeKey = JSON.stringify(terms);
  return context.shapeKey;
}

/** Whether the host passes the cacheable `match` constraints, which ignore usage. */
export function passesCacheableMatchRules(host: Host, { needs, fleet, profile }: PlacementContext): boolean {
  return profile.cacheable.constraints.every((rule) => rule.kind === 'room' || rule.admits(host, needs, fleet));
}

/** Whether the host passes the per-request `match` constraints. */
export function passesPerRequestMatchRules(host: Host, { needs, fleet, profile }: PlacementContext): boolean {
  return profile.perRequest.constraints.every((rule) => rule.kind === 'room' || rule.admits(host, needs, fleet));
}

/** Filters and scores a host by the cacheable rules. Returns a candidate for each split that fits its tree. */
export function hostSideCandidates(host: Host, context: PlacementContext, keepPicks = false): Candidate[] {
  const { needs, fleet, budget, mix, profile } = context;
  const { policy } = fleet;
  let ofHost = 0;
  for (const rules of [profile.anyRequest, profile.steady, profile.volatile]) {
    ofHost += filterAndScore(rules, host, needs, fleet);
    if (ofHost === Number.POSITIVE_INFINITY) return [];
  }
  const { splits, hitLimit } = poolSplitsOf(host, needs);
  budget.hitLimit ||= hitLimit;
  const candidates: Candidate[] = [];
  for (const split of splits) {
    const picks = findProviders({ providers: host.providers, needs, units: split.fromTree, policy, mix }, budget);
    if (!picks) continue;
    const partialCost = { ofHost, ofPicks: costOfPicks(picks, context), policy };
    const cost = roundedCostOf(partialCost);
    candidates.push(
      split.pools.length > 0
        ? { host, split, cost, partialCost }
        : { host, split, cost, picks: keepPicks ? picks : undefined },
    );
  }
  return candidates;
}

/** The cost of the pools' side of a split; undefined if the pools lack the capacity. */
export function poolSideCost(split: PoolSplit, context: PlacementContext): number | undefined {
  const picks = poolPicks(split, context);
  return picks && costOfPicks(picks, context);
}

/** Adds a `poolSideCost` to the cost of one of the `hostSideCandidates`. */
export function totalCostOf({ cost, partialCost }: Candidate, ofPools: number): number {
  return partialCost ? roundedCostOf(partialCost, ofPools) : cost;
}

/** Applies the rules that can't be cached. They can reject the candidate or raise its cost, but never lower it. */
export function applyPerRequestRules(
  candidate: Candidate,
  { needs, fleet, profile }: PlacementContext,
): Candidate | undefined {
  const extra = filterAndScore(profile.perRequest, candidate.host, needs, fleet);
  if (extra === 0) return candidate;
  return extra === Number.POSITIVE_INFINITY ? undefined : { ...candidate, cost: candidate.cost + extra };
}

/** A host's best candidate under the cacheable rules, computed without a cache. */
export function bestCandidateOn(host: Host, context: PlacementContext): Candidate | undefined {
  const candidates = hostSideCandidates(host, context).flatMap((candidate) => {
    const cost = poolSideCost(candidate.split, context);
    return cost === undefined ? [] : { host, split: candidate.split, cost: totalCostOf(candidate, cost) };
  });
  return candidates.sort(byCost)[0];
}

/** The candidate's providers. Cached candidates don't store them, so this usually repeats the search. */
export function picksFor({ host, split, picks }: Candidate, context: PlacementContext): Pick[] | undefined {
  if (picks) return picks;
  const { needs, fleet, budget, mix } = context;
  const problem = { providers: host.providers, needs, units: split.fromTree, policy: fleet.policy, mix };
  const inTree = findProviders(problem, budget);
  const inPools = poolPicks(split, context);
  return inTree && inPools && [...inTree, ...inPools];
}

/** Orders by cost, then by host name, then by fewest units from pools. */
export function byCost(a: Candidate, b: Candidate): number {
  return a.cost - b.cost || byName(a.host, b.host) || byPooledUnits(a.split, b.split);
}

function byPooledUnits(a: PoolSplit, b: PoolSplit): number {
  return a.fromPools.reduce((order, units, index) => order || units - (b.fromPools[index] ?? 0), 0);
}

function poolPicks({ pools, fromPools }: PoolSplit, { needs, fleet, budget }: PlacementContext): Pick[] | undefined {
  if (pools.length === 0) return [];
  return findProviders({ providers: pools, needs, units: fromPools, policy: fleet.policy }, budget);
}

function costOfPicks(picks: readonly Pick[], { needs, fleet, profile, mix }: PlacementContext): number {
  let sum = 0;
  for (const { cost, weight } of profile.cacheable.costs)
    sum += weight * (cost.ofPicks?.(picks, needs, fleet, mix) ?? 0);
  return sum;
}
