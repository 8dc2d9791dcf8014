import { domainOf, type Host, type Membership } from '@berth/fleet';
import type { Market } from '../market.ts';
import type { Inquiry, Offer } from '../offers.ts';
import type { Draft } from './draft.ts';
import { tryOtherWays } from './other-ways.ts';
import { repackHosts } from './repack-hosts.ts';
import { shiftPools } from './shift-pools.ts';

/** Places several instances of one request. When they don't all fit, the draft is left with the most that did. */
export function placeGang(draft: Draft, count: number, market: Market, skip: number): void {
  const { needs, fleet } = draft.inquiry;
  const unanchored = needs.memberships.filter(
    (membership) => membership.policy === 'affinity' && fleet.groups.domains(membership).size === 0,
  );
  const hard = unanchored.filter(({ soft }) => !soft);
  const fillFrom = (first: Offer | undefined): void => {
    if (draft.accept(first)) fill(draft, count, market, skip);
  };

  // A soft affinity, too, goes to a domain that holds all of it, if there is one.
  if (unanchored.length > hard.length) {
    tryDomains(draft, count, unanchored, market, (first) => {
      const together = (offer: Offer | undefined): Offer | undefined =>
        offer && unanchored.every((membership) => fleet.groups.breach(membership, offer.host) === 0)
          ? offer
          : undefined;
      for (let offer = together(first); draft.accept(offer) && draft.size < count; ) {
        offer = together(market.best(draft.inquiry));
      }
    });
    if (draft.size === count) return;
    draft.reset();
  }
  if (hard.length > 0) tryDomains(draft, count, hard, market, fillFrom);
  else fillFrom(market.best(draft.inquiry, skip));
}

/** Gives each instance the best place that is left, and then rearranges them if that makes room for more. */
function fill(draft: Draft, count: number, market: Market, skip: number): void {
  while (draft.size < count && draft.accept(market.best(draft.inquiry, skip)));
  if (draft.size < count) repackHosts(draft, count);
  if (draft.size === count) return;
  const hosts = hostsInReach(draft.inquiry);
  shiftPools(draft, count, hosts);
  if (draft.size < count) tryOtherWays(draft, count, hosts);
}

/** Those in the domains that the hard affinities have settled on, so that trying a domain costs only its hosts. */
function hostsInReach({ needs, fleet }: Inquiry): Host[] {
  const affinities = needs.memberships.filter(({ policy, soft }) => policy === 'affinity' && !soft);
  const [first] = affinities;
  if (!first) return [...fleet.hosts.values()];
  return [...fleet.groups.domains(first).keys()]
    .flatMap((domain) => fleet.hostsIn(first.level, domain))
    .filter((host) => affinities.every((membership) => fleet.groups.breach(membership, host) === 0));
}

/** The first instance settles a new affinity group's domain, so it is tried in each, starting from the best host. */
function tryDomains(
  draft: Draft,
  count: number,
  memberships: readonly Membership[],
  market: Market,
  fillFrom: (first: Offer) => void,
): void {
  const tried = new Set<string>();
  let most = draft.members;
  const fits = (first: Offer): boolean => {
    const domain = JSON.stringify(memberships.map(({ level }) => domainOf(first.host, level)));
    if (tried.has(domain)) return false;
    tried.add(domain);
    fillFrom(first);
    if (draft.size === count) return true;
    if (draft.size > most.length) most = draft.members;
    draft.reset();
    return false;
  };
  const best = market.best(draft.inquiry);
  if (best && !fits(best) && !market.all(draft.inquiry).some(fits)) draft.reset(most);
}
