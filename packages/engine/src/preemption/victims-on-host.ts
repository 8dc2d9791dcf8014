import { type Host, mayEvictTogether, type Needs } from '@berth/state';
import { furtherNodesOf } from '../costs/numa-nodes.ts';
import { applyPerRequestRules, bestCandidateOn, type PlacementContext, picksFor } from '../scoring/candidates.ts';
import { Deficit } from './deficit.ts';
import { ageOf, type CostBound } from './preemption-cost.ts';
import { selectVictimsOnFewestNodes, type VictimChoice, victimsIfSufficient } from './select-victims.ts';
import { type VictimCriteria, type VictimFinder, victimCandidatesAmong } from './victim-candidates.ts';

const MAX_TRIES_PER_HOST = 2000;

/** The request, if quotas limit what it may evict. */
export function evictorOf({ needs }: PlacementContext, { waitsForEnds }: VictimCriteria): Needs | undefined {
  return waitsForEnds ? undefined : needs;
}

/** The cheapest victims that let one instance fit on the host. */
export function selectVictimsOnHost(
  host: Host,
  { likelyVictimAge, cost }: CostBound,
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
  const present = likelyVictimAge === undefined ? [] : [...host.root.instances];
  const likelyVictims = present.filter((instance) => ageOf({ instance }) === likelyVictimAge).slice(0, 1);
  const alone = victimCandidatesAmong(likelyVictims, criteria, needs, fleet);
  const evictor = evictorOf(context, criteria);
  const isAllowed = !evictor || mayEvictTogether(evictor, likelyVictims, fleet);
  return fleet.untracked(() => {
    const likely =
      isAllowed && alone[0]?.instances.length === 1 && alone[0].priority <= (cost[0] as number)
        ? victimsIfSufficient(alone, fleet, furtherNodesIfFits)
        : undefined;
    if (likely?.furtherNodes === 0) return likely;
    const problem = {
      fleet,
      needs: evictor,
      maxTries: MAX_TRIES_PER_HOST,
      deficit: new Deficit(host, needs),
    };
    return selectVictimsOnFewestNodes(finder.candidatesFor(host), problem, furtherNodesIfFits);
  });
}
