// Places all instances of one request: greedily first, then with local repairs (repair.ts), and last with an
// exhaustive search (backtracking.ts). Each step runs only if the one before left instances unplaced.
import { domainOf, type GroupMembership, type Host, type Proposal, proposalOf } from '@berth/state';
import { type Candidate, type PlacementContext, picksFor } from '../scoring/candidates.ts';
import type { HostSelector } from '../selection/host-selector.ts';
import { backtrack } from './backtracking.ts';
import { PartialPlacement } from './partial-placement.ts';
import { reassignPools, repackHosts } from './repair.ts';

/** Finds the best placements for all `count` instances in the free capacity. */
export function findPlacements(
  context: PlacementContext,
  count: number,
  selector: HostSelector,
  skip = 0,
): Proposal[] | undefined {
  if (count === 1) {
    const candidate = selector.select(context, skip);
    const picks = candidate && picksFor(candidate, context);
    return picks && [proposalOf(0, candidate.host, picks)];
  }
  return PartialPlacement.run(context, (partial) => {
    placeInstances(partial, count, selector, skip);
    return partial.size === count ? partial.proposals : undefined;
  });
}

/** Places `count` instances of one request. If they don't all fit, `partial` is left with as many as did. */
export function placeInstances(partial: PartialPlacement, count: number, selector: HostSelector, skip: number): void {
  const { needs, fleet } = partial.context;
  const newAffinities = needs.memberships.filter(
    (membership) => membership.policy === 'affinity' && fleet.groups.domains(membership).size === 0,
  );
  const hard = newAffinities.filter(({ soft }) => !soft);
  const fillFrom = (first: Candidate | undefined): void => {
    if (partial.addCandidate(first)) fillAndRepair(partial, count, selector, skip);
  };

  // A soft affinity group also prefers a domain that fits all its instances, if there is one.
  if (newAffinities.length > hard.length) {
    tryDomains(partial, count, newAffinities, selector, (first) => {
      const together = (candidate: Candidate | undefined): Candidate | undefined =>
        candidate && newAffinities.every((membership) => fleet.groups.violations(membership, candidate.host) === 0)
          ? candidate
          : undefined;
      for (let candidate = together(first); partial.addCandidate(candidate) && partial.size < count; ) {
        candidate = together(selector.select(partial.context));
      }
    });
    if (partial.size === count) return;
    partial.reset();
  }
  if (hard.length > 0) tryDomains(partial, count, hard, selector, fillFrom);
  else fillFrom(selector.select(partial.context, skip));
}

/** Places each instance on the best remaining host, then rearranges them to fit the rest. */
function fillAndRepair(partial: PartialPlacement, count: number, selector: HostSelector, skip: number): void {
  while (partial.size < count && partial.addCandidate(selector.select(partial.context, skip)));
  if (partial.size < count) repackHosts(partial, count);
  if (partial.size === count) return;
  const hosts = hostsInAffinityDomains(partial.context);
  reassignPools(partial, count, hosts);
  if (partial.size < count) backtrack(partial, count, hosts);
}

/** Limits the hosts to the domains of the hard affinity groups, so trying a domain scans only its own hosts. */
function hostsInAffinityDomains({ needs, fleet }: PlacementContext): Host[] {
  const affinities = needs.memberships.filter(({ policy, soft }) => policy === 'affinity' && !soft);
  const [first] = affinities;
  if (!first) return [...fleet.hosts.values()];
  return [...fleet.groups.domains(first).keys()]
    .flatMap((domain) => fleet.hostsIn(first.level, domain))
    .filter((host) => affinities.every((membership) => fleet.groups.violations(membership, host) === 0));
}

/** The first instance fixes a new affinity group's domain, so this tries each domain, best host first. */
function tryDomains(
  partial: PartialPlacement,
  count: number,
  memberships: readonly GroupMembership[],
  selector: HostSelector,
  fillFrom: (first: Candidate) => void,
): void {
  const tried = new Set<string>();
  let largest = partial.instances;
  const fits = (first: Candidate): boolean => {
    const domain = JSON.stringify(memberships.map(({ level }) => domainOf(first.host, level)));
    if (tried.has(domain)) return false;
    tried.add(domain);
    fillFrom(first);
    if (partial.size === count) return true;
    if (partial.size > largest.length) largest = partial.instances;
    partial.reset();
    return false;
  };
  const best = selector.select(partial.context);
  if (best && !fits(best) && !selector.rankAll(partial.context).some(fits)) partial.reset(largest);
}
