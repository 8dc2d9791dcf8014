// Places all instances of one request: greedily first, then with local repairs (repair.ts), and last with an
// exhaustive search (backtracking.ts). Each step runs only if the one before left instances unplaced.
import { type GroupMembership, type Host, isSoftAffinity, type Proposal, proposalOf } from '@berth/state';
import { type Candidate, type PlacementContext, picksFor } from '../scoring/candidates.ts';
import { domainKeyOf } from '../selection/domain-index.ts';
import type { HostSelector } from '../selection/host-selector.ts';
import { backtrack } from './backtracking.ts';
import { domainsBelow, domainsHolding, inRoomiestDomain } from './domain-choice.ts';
import { DomainRatings, type RatedDomain } from './domain-ratings.ts';
import { avoidanceCostOf, mayHaveRoomFor } from './host-rooms.ts';
import { PartialPlacement } from './partial-placement.ts';
import { reassignPools, repackHosts } from './repair.ts';

/** Fewer instances than this are placed in less time than it takes to add up the fleet's room. */
const MIN_COUNT_FOR_BOUND = 8;

/** Finds the best placements for all `count` instances in the free capacity. */
export function findPlacements(
  context: PlacementContext,
  count: number,
  selector: HostSelector,
  skip = 0,
): Proposal[] | undefined {
  if (count === 1) {
    const candidate = selectNext(context, 1, selector, skip);
    const picks = candidate && picksFor(candidate, context);
    return picks && [proposalOf(0, candidate.host, picks)];
  }
  if (isRuledOut(count, context, selector)) return undefined;
  return PartialPlacement.run(context, (partial) => {
    placeInstances(partial, count, { selector, skip, goal: 'all' });
    return partial.size === count ? partial.proposals : undefined;
  });
}

/** For a request that doesn't fit: leaves `partial` with as many of its instances as do. */
export function placeMost(partial: PartialPlacement, count: number, selector: HostSelector): void {
  const goal = isRuledOut(count, partial.context, selector) ? 'most' : 'all-or-most';
  placeInstances(partial, count, { selector, skip: 0, goal });
}

function isRuledOut(count: number, context: PlacementContext, selector: HostSelector): boolean {
  return count >= MIN_COUNT_FOR_BOUND && !mayHaveRoomFor(count, context, selector);
}

interface Search {
  readonly selector: HostSelector;
  readonly skip: number;
  /** Under `most` it is known that not all instances fit. Under `all`, fewer are of no use. */
  readonly goal: 'all' | 'all-or-most' | 'most';
}

function placeInstances(partial: PartialPlacement, count: number, search: Search): void {
  const { selector, skip, goal } = search;
  const { needs, fleet } = partial.context;
  const newAffinities = needs.memberships.filter(
    (membership) => membership.policy === 'affinity' && fleet.groups.domains(membership).size === 0,
  );
  const hard = newAffinities.filter(({ soft }) => !soft);
  const soft = newAffinities.filter(({ soft }) => soft);
  const fillFrom = (best: Candidate): void => {
    const first = inRoomiestDomain(best, soft, count, partial.context, selector);
    if (partial.addCandidate(first)) fillAndRepair(partial, count, search);
  };

  // A soft affinity group also prefers a domain that fits all its instances, if there is one.
  if (soft.length > 0 && !needs.groupSize && goal !== 'most') {
    tryDomains(partial, count, newAffinities, { ...search, goal: 'all' }, (first) => {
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
  if (hard.length > 0) {
    tryDomains(partial, count, hard, search, fillFrom);
  } else {
    const best = selectNext(partial.context, count, selector, skip);
    if (best) fillFrom(best);
  }
}

/** The best candidate for the next of `missing` instances. A soft affinity group takes a further domain by room. */
function selectNext(
  context: PlacementContext,
  missing: number,
  selector: HostSelector,
  skip: number,
): Candidate | undefined {
  const { needs, fleet } = context;
  const best = selector.select(context, skip);
  if (!best || needs.memberships.length === 0) return best;
  const affinities = needs.memberships.filter(
    (membership) => isSoftAffinity(membership) && (needs.groupSize || fleet.groups.domains(membership).size > 0),
  );
  return inRoomiestDomain(best, affinities, missing, context, selector);
}

/** Places each instance on the best remaining host, then rearranges them to fit the rest. */
function fillAndRepair(partial: PartialPlacement, count: number, { selector, skip, goal }: Search): void {
  while (
    partial.size < count &&
    partial.addCandidate(selectNext(partial.context, count - partial.size, selector, skip))
  );
  if (partial.size < count) repackHosts(partial, count);
  if (partial.size === count) return;
  const hosts = hostsInAffinityDomains(partial.context);
  reassignPools(partial, count, hosts);
  if (partial.size < count && goal !== 'most') backtrack(partial, count, hosts);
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

/**
 * The first instance fixes a new affinity group's domain, so this tries the best host's domain, and then each domain
 * that may have room for all. It also looks further if the rest had to take hosts that work avoids.
 */
function tryDomains(
  partial: PartialPlacement,
  count: number,
  memberships: readonly GroupMembership[],
  { selector, goal }: Search,
  fillFrom: (first: Candidate) => void,
): void {
  const { context } = partial;
  const best = selector.select(context);
  if (!best) return;
  const levels = memberships.map(({ level }) => level);
  const avoidance = avoidanceCostOf(best.host, context);
  fillFrom(best);
  const withBest = partial.instances;
  if (partial.size === count && withBest.every(({ host }) => avoidanceCostOf(host, context) <= avoidance)) return;
  partial.reset();
  let largest = withBest;
  const fitsAll = ({ best: first }: RatedDomain): boolean => {
    if (domainKeyOf(first.host, levels) !== domainKeyOf(best.host, levels)) fillFrom(first);
    else if (withBest.length === count) partial.reset(withBest);
    if (partial.size === count) return true;
    if (partial.size > largest.length) largest = partial.instances;
    partial.reset();
    return false;
  };
  const ratings = new DomainRatings(memberships, count, context, selector);
  for (const domain of domainsHolding(count, ratings)) if (fitsAll(domain)) return;
  if (goal === 'all' && largest.length < count) return;
  for (const domain of domainsBelow(count, () => largest.length + 1, ratings)) fitsAll(domain);
  partial.reset(largest);
}
