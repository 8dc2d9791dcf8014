import type { HostEvaluation } from '@berth/api';
import type { Host, Pick } from '@berth/state';
import { shardCost } from '../costs/shard.ts';
import { applyPerRequestRules, bestCandidateOn, type PlacementContext, picksFor } from '../scoring/candidates.ts';
import { describeShortfall, fitsWhenEmpty, shortfallOf } from './shortfall.ts';
import { suppliersConstraint } from './suppliers.ts';

/** Returns one host's cost with each rule's share of it, or every reason why the request doesn't fit there. */
export function evaluateHost(host: Host, context: PlacementContext): HostEvaluation {
  const cacheable = bestCandidateOn(host, context);
  const candidate = cacheable && applyPerRequestRules(cacheable, context);
  const picks = candidate && picksFor(candidate, context);
  if (!picks) return { host: host.name, fits: false, costs: [], objections: objectionsTo(host, context) };
  const terms = costTermsOf(host, picks, context);
  const cost = terms.reduce((sum, { weight, value }) => sum + weight * value, 0);
  const costs = terms.map((term) => ({ ...term, share: cost === 0 ? 0 : (term.weight * term.value) / cost }));
  return { host: host.name, fits: true, cost, costs, objections: [] };
}

export function bottleneckOn(host: Host, context: PlacementContext): string | undefined {
  const { needs, fleet } = context;
  const violated = fleet.constraints.filter((rule) => !rule.admits(host, needs, fleet));
  if (violated.some(({ kind }) => kind === 'match') || !fitsWhenEmpty(host, context)) return undefined;
  if (violated[0]) return violated[0].name;
  const shares = shortfallOf(host, needs).shortages.map(({ resourceClass, missing }) => ({
    resourceClass,
    share: missing / (needs.totals.get(resourceClass) ?? 1),
  }));
  return shares.sort((a, b) => b.share - a.share)[0]?.resourceClass ?? 'arrangement';
}

function costTermsOf(
  host: Host,
  picks: readonly Pick[],
  { needs, fleet, profile, mix }: PlacementContext,
): Array<{ name: string; weight: number; value: number }> {
  const inTree = picks.filter(({ provider }) => provider.root === host.root);
  const inPools = picks.filter(({ provider }) => provider.root !== host.root);
  // Leave out the shard cost: it only separates schedulers, and an operator can't act on it.
  const costs = [...profile.cacheable.costs, ...profile.perRequest.costs].filter(({ cost }) => cost !== shardCost);
  return costs.map(({ cost, weight }) => {
    const ofPicks = (some: readonly Pick[]): number => cost.ofPicks?.(some, needs, fleet, mix) ?? 0;
    const value = (cost.ofHost?.(host, needs, fleet) ?? 0) + ofPicks(inTree) + ofPicks(inPools);
    return { name: cost.name, weight, value };
  });
}

function objectionsTo(host: Host, { needs, fleet }: PlacementContext): HostEvaluation['objections'] {
  const violated = fleet.constraints.filter((rule) => !rule.admits(host, needs, fleet));
  const isSupplied = suppliersConstraint.admits(host, needs, fleet);
  // A host that is unschedulable or lacks a class also fails `suppliersConstraint`. Don't report that twice.
  if (!isSupplied && violated.every(({ kind }) => kind === 'room')) violated.unshift(suppliersConstraint);
  const objections = violated.map((rule) => ({
    rule: rule.name,
    message: `it needs a host that ${rule.words(needs, [host], fleet, 1)}`,
  }));
  const shortfall = shortfallOf(host, needs);
  if (isSupplied && (shortfall.shortages.length > 0 || violated.length === 0))
    objections.push({ rule: 'capacity', message: `${host.name} ${describeShortfall(shortfall, needs)}` });
  return objections;
}
