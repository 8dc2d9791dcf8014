import { byName, type Fleet, type Host, type Needs, type Pick } from '@berth/fleet';
import type { Snapshot } from './dense/snapshot.ts';
import { type Price, totalOf } from './price.ts';
import { type Route, routesOf } from './routes.ts';
import { priceBy, type Rulebook } from './rulebook.ts';
import type { Effort } from './search/effort.ts';
import { search } from './search/search.ts';

/** One request being decided on one fleet. */
export interface Inquiry {
  readonly needs: Needs;
  readonly fleet: Fleet;
  readonly rulebook: Rulebook;
  readonly effort: Effort;
  /** The mix that `dense` places for. Without one it packs. */
  readonly snapshot?: Snapshot;
  /** Kept by `shapeOf`. */
  shape?: string;
}

/** A host, and a route through it, that can take one instance. */
export interface Offer {
  readonly host: Host;
  readonly route: Route;
  readonly cost: number;
  /** What `cost` came from, while the pools' side is still to be added. */
  readonly price?: Price;
  /** Only in an offer that was made just now, for this very request, and needs no pool. */
  readonly picks?: Pick[];
}

/** Under one snapshot, requests with the same shape get the same `hostOffers` and `poolCost` everywhere. */
export function shapeOf(inquiry: Inquiry): string {
  if (inquiry.shape !== undefined) return inquiry.shape;
  const { needs, fleet, rulebook } = inquiry;
  const { parts, isolate, sameSubtree } = needs.definition;
  const terms: unknown[] = [parts, isolate, sameSubtree, fleet.reservations.shape(needs.rank)];
  for (const { constraints, costs } of [rulebook.steady, rulebook.fickle]) {
    for (const constraint of constraints) terms.push(constraint.shape?.(needs, fleet));
    for (const { cost } of costs) terms.push(cost.shape?.(needs, fleet));
  }
  // The classes themselves are the shape of the rule about them.
  for (const total of needs.totals.values()) terms.push(total);
  inquiry.shape = JSON.stringify(terms);
  return inquiry.shape;
}

/** Whether the host is of the right kind, however full it is: by the rules of the shape, and by the others. */
export function matchesShape(host: Host, { needs, fleet, rulebook }: Inquiry): boolean {
  return rulebook.shaped.constraints.every((rule) => rule.kind === 'room' || rule.admits(host, needs, fleet));
}

export function matchesRequest(host: Host, { needs, fleet, rulebook }: Inquiry): boolean {
  return rulebook.unshaped.constraints.every(
    (rule) => rule.kind === 'room' || rule.admits(host, needs, fleet),
  );
}

/** The host's side of each route that it has room for, by the rules that belong to the shape. */
export function hostOffers(host: Host, inquiry: Inquiry, keepsPicks = false): Offer[] {
  const { needs, fleet, effort, snapshot, rulebook } = inquiry;
  const { policy } = fleet;
  let ofHost = 0;
  for (const rules of [rulebook.universal, rulebook.steady, rulebook.fickle]) {
    ofHost += priceBy(rules, host, needs, fleet);
    if (ofHost === Number.POSITIVE_INFINITY) return [];
  }
  const { routes, cut } = routesOf(host, needs);
  effort.cut ||= cut;
  const offers: Offer[] = [];
  for (const route of routes) {
    const picks = search(
      { providers: host.providers, needs, units: route.fromTree, policy, snapshot },
      effort,
    );
    if (!picks) continue;
    const price = { ofHost, ofPicks: costOfPicks(picks, inquiry), policy };
    const cost = totalOf(price);
    offers.push(
      route.pools.length > 0
        ? { host, route, cost, price }
        : { host, route, cost, picks: keepsPicks ? picks : undefined },
    );
  }
  return offers;
}

/** What the pools' side of a route costs; undefined when they have no room for it. */
export function poolCost(route: Route, inquiry: Inquiry): number | undefined {
  const picks = poolPicks(route, inquiry);
  return picks && costOfPicks(picks, inquiry);
}

/** The cost of one of the `hostOffers` together with its `poolCost`. */
export function wholeCost({ cost, price }: Offer, ofPools: number): number {
  return price ? totalOf(price, ofPools) : cost;
}

/** The offer under the rules that differ for every request. Its cost can only rise. */
export function personalise(offer: Offer, { needs, fleet, rulebook }: Inquiry): Offer | undefined {
  const extra = priceBy(rulebook.unshaped, offer.host, needs, fleet);
  if (extra === 0) return offer;
  return extra === Number.POSITIVE_INFINITY ? undefined : { ...offer, cost: offer.cost + extra };
}

/** A host's best offer by the rules that belong to the shape, worked out afresh. */
export function offerOf(host: Host, inquiry: Inquiry): Offer | undefined {
  const offers = hostOffers(host, inquiry).flatMap((offer) => {
    const cost = poolCost(offer.route, inquiry);
    return cost === undefined ? [] : { host, route: offer.route, cost: wholeCost(offer, cost) };
  });
  return offers.sort(byMerit)[0];
}

export function picksOf({ host, route, picks }: Offer, inquiry: Inquiry): Pick[] | undefined {
  if (picks) return picks;
  const { needs, fleet, effort, snapshot } = inquiry;
  const inTree = search(
    { providers: host.providers, needs, units: route.fromTree, policy: fleet.policy, snapshot },
    effort,
  );
  const inPools = poolPicks(route, inquiry);
  return inTree && inPools && [...inTree, ...inPools];
}

/** The cheaper first; then by the host's name; then the route that asks less of pools. */
export function byMerit(a: Offer, b: Offer): number {
  return a.cost - b.cost || byName(a.host, b.host) || byPooledUnits(a.route, b.route);
}

function byPooledUnits(a: Route, b: Route): number {
  return a.fromPools.reduce((order, units, index) => order || units - (b.fromPools[index] ?? 0), 0);
}

function poolPicks({ pools, fromPools }: Route, { needs, fleet, effort }: Inquiry): Pick[] | undefined {
  if (pools.length === 0) return [];
  return search({ providers: pools, needs, units: fromPools, policy: fleet.policy }, effort);
}

function costOfPicks(picks: readonly Pick[], { needs, fleet, rulebook, snapshot }: Inquiry): number {
  let sum = 0;
  for (const { cost, weight } of rulebook.shaped.costs)
    sum += weight * (cost.ofPicks?.(picks, needs, fleet, snapshot) ?? 0);
  return sum;
}
