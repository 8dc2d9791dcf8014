// Places all instances of one request: greedily first, then with local repairs (repair.ts), and last with an
// exhaustive search (backtracking.ts). Each step runs only if the one before left instances unplaced.
import { getOrInsert } from '@berth/base';
import { type GroupMembership, type Host, isSoftAffinity, type Proposal, proposalOf } from '@berth/state';
import { type Candidate, type PlacementContext, picksFor } from '../scoring/candidates.ts';
import { domainKeyOf } from '../selection/domain-index.ts';
import type { HostSelector } from '../selection/host-selector.ts';
import { Progress } from '../slices/sliced-search.ts';
import { backtrack } from './backtracking.ts';
import { cheapestFirst, inRoomiestDomain, roomiestFirst } from './domain-choice.ts';
import { DomainRatings } from './domain-ratings.ts';
import { avoidanceCostOf, mayHaveRoomFor } from './host-rooms.ts';
import { PartialPlacement, type PlacedInstance } from './partial-placement.ts';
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
  const { search } = context.budget;
  if (!context.progress && search?.isStoppable)
    return search.unstoppable(() => findPlacements(context, count, selector, skip));
  const outcome = outcomeOf(count, context, selector);
  if (outcome.hasFailed) return undefined;
  const proposals = PartialPlacement.run(context, (partial) => {
    placeInstances(partial, count, { selector, skip, goal: 'all' });
    return partial.size === count ? partial.proposals : undefined;
  });
  outcome.hasFailed = !proposals;
  return proposals;
}

/** For a request that doesn't fit: leaves `partial` with as many of its instances as do. */
export function placeMost(partial: PartialPlacement, count: number, selector: HostSelector): void {
  const { isRuledOut } = outcomeOf(count, partial.context, selector);
  placeInstances(partial, count, { selector, skip: 0, goal: isRuledOut ? 'most' : 'all-or-most' });
}

/** What is known so far of whether all the instances fit. */
function outcomeOf(
  count: number,
  context: PlacementContext,
  selector: HostSelector,
): { readonly isRuledOut: boolean; hasFailed: boolean } {
  return (context.progress ?? new Progress()).of('outcome', () => {
    const isRuledOut = count >= MIN_COUNT_FOR_BOUND && !mayHaveRoomFor(count, context, selector);
    return { isRuledOut, hasFailed: isRuledOut };
  });
}

interface Search {
  readonly selector: HostSelector;
  readonly skip: number;
  /** Under `most` it is known that not all instances fit. Under `all`, fewer are of no use. */
  readonly goal: 'all' | 'all-or-most' | 'most';
}

/** Fills an empty partial placement, beginning with `first` or else the best, unless an earlier slice has begun. */
type Fill = (first: Candidate | undefined, progress: Progress) => void;

function placeInstances(partial: PartialPlacement, count: number, search: Search): void {
  const { selector, skip, goal } = search;
  const { context } = partial;
  const { needs, fleet, progress = new Progress() } = context;
  const newAffinities = needs.memberships.filter(
    (membership) => membership.policy === 'affinity' && fleet.groups.domains(membership).size === 0,
  );
  const hard = newAffinities.filter(({ soft }) => !soft);
  const soft = newAffinities.filter(({ soft }) => soft);
  const fillAndRepair: Fill = (first, own) => {
    const next = (): Candidate | undefined => {
      const isFirst = partial.size === 0;
      const best = (isFirst && first) || selectNext(context, count - partial.size, selector, skip);
      return best && isFirst ? inRoomiestDomain(best, soft, count, context, selector) : best;
    };
    const saved = fill(partial, count, next, own);
    if (partial.size > 0 && partial.size < count) repair(partial, count, goal, saved, own);
  };
  const fillTogether: Fill = (first, own) => {
    const next = (): Candidate | undefined => {
      const candidate = partial.size === 0 ? first : selector.select(context);
      return candidate && newAffinities.every((membership) => fleet.groups.violations(membership, candidate.host) === 0)
        ? candidate
        : undefined;
    };
    fill(partial, count, next, own);
  };

  // A soft affinity group also prefers a domain that fits all its instances, if there is one.
  const together = progress.of('is together', () => ({ mayFit: soft.length > 0 && !needs.groupSize }));
  if (together.mayFit && goal !== 'most') {
    tryDomains(partial, count, newAffinities, { ...search, goal: 'all' }, fillTogether, progress.nested('together'));
    if (partial.size === count) return;
    together.mayFit = false;
    partial.reset();
  }
  if (hard.length > 0) tryDomains(partial, count, hard, search, fillAndRepair, progress.nested('domains'));
  else fillAndRepair(undefined, progress);
}

interface Saved {
  instances: readonly PlacedInstance[];
}

/** Places each instance on the `next` candidate, after those that an earlier slice has placed. */
export function fill(
  partial: PartialPlacement,
  count: number,
  next: () => Candidate | undefined,
  progress: Progress,
): Saved {
  const saved = progress.of<Saved>('placed', () => ({ instances: [] }));
  const { budget } = partial.context;
  let isResumed = saved.instances.length > 0;
  partial.restore(saved.instances);
  try {
    // The caches catch up with the restored instances during the first step, which is therefore no progress.
    for (; partial.size < count && partial.addCandidate(next()); isResumed = false) {
      if (isResumed) budget.search?.resumed();
      budget.checkSlice();
    }
    if (isResumed) budget.search?.resumed();
  } finally {
    saved.instances = partial.instances;
  }
  return saved;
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

/** Rearranges the placed instances to fit the rest. */
function repair(
  partial: PartialPlacement,
  count: number,
  goal: Search['goal'],
  saved: Saved,
  progress: Progress,
): void {
  const done = progress.of('repairs', () => ({ repacked: new Set<Host>(), hasReassigned: false }));
  const hosts = hostsInAffinityDomains(partial.context);
  try {
    repackHosts(partial, count, done.repacked);
    if (partial.size < count && !done.hasReassigned) reassignPools(partial, count, hosts);
    done.hasReassigned = true;
  } finally {
    saved.instances = partial.instances;
    partial.context.budget.rememberLimit();
  }
  if (partial.size < count && goal !== 'most') backtrack(partial, count, hosts, progress.nested('backtracking'));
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
  fillFrom: Fill,
  progress: Progress,
): void {
  const { context } = partial;
  const levels = memberships.map(({ level }) => level);
  const state = progress.of('tried', () => ({
    failed: new Set<string | undefined>(),
    /** The most instances that a failed domain has held. */
    largest: [] as readonly PlacedInstance[],
    begun: new Map<string | undefined, Progress>(),
    hitLimit: false,
    hasTriedAll: false,
  }));
  const hasFailed = (host: Host): boolean => state.failed.has(domainKeyOf(host, levels));
  const fitsAll = (first: Candidate): boolean => {
    const key = domainKeyOf(first.host, levels);
    if (state.failed.has(key)) return false;
    fillFrom(
      first,
      getOrInsert(state.begun, key, () => new Progress()),
    );
    if (partial.size === count) return true;
    if (partial.size > state.largest.length) state.largest = partial.instances;
    partial.reset();
    state.begun.delete(key);
    state.failed.add(key);
    state.hitLimit ||= context.budget.hitLimit;
    context.budget.checkSlice();
    return false;
  };
  const best = state.hasTriedAll ? undefined : selector.select(context);
  if (best) {
    const avoidance = avoidanceCostOf(best.host, context);
    if (fitsAll(best) && partial.instances.every(({ host }) => avoidanceCostOf(host, context) <= avoidance)) return;
    const withBest = partial.instances;
    partial.reset();
    const ratings = new DomainRatings(memberships, count, context, selector, { progress });
    for (const domain of ratings.inOrder(cheapestFirst, () => count, hasFailed)) if (fitsAll(domain.best)) return;
    partial.reset(withBest);
    if (partial.size === count || goal === 'all') return;
    for (const domain of ratings.inOrder(roomiestFirst, () => state.largest.length + 1, hasFailed))
      if (fitsAll(domain.best)) return;
    state.hasTriedAll = true;
  }
  partial.restore(state.largest);
  if (!best && state.hasTriedAll) context.budget.search?.resumed();
  context.budget.hitLimit ||= state.hitLimit;
}
