// Where Berth and Placement read a request differently. No request is excused: it is put to Placement again, in
// words that mean what Berth means, and the answers must then agree.
import { type Candidate, candidatesFor } from './candidates.ts';
import { ANY_PROVIDER, type Fleet, isPool, markOf, type Provider, SHARES, uuidOf } from './fleet.ts';
import type { PlacementServer } from './placement-server.ts';
import { type Group, isEmpty, type Request, termsOf } from './request.ts';

export interface Site {
  readonly placement: PlacementServer;
  readonly fleet: Fleet;
}

type Ask = (request: Request) => Promise<Candidate[]>;

export interface Difference {
  readonly name: string;
  touches(request: Request, fleet: Fleet): boolean;
  restate(request: Request, ask: Ask, site: Site): Promise<Candidate[]>;
}

/** On purpose: Berth's `aggregates` speak of the host, and member_of of each provider that supplies something. */
const membershipOfTheHost: Difference = {
  name: 'aggregates speak of the host',
  touches: ({ memberOf }) => termsOf(memberOf).length > 0,
  async restate(request, ask, { placement, fleet }) {
    const query = termsOf(request.memberOf).map((term) => `member_of=${term}`);
    const path = `/resource_providers?${query.join('&')}`;
    const members = await placement.call<{ resource_providers: { uuid: string }[] }>('GET', path);
    const isOutside = ({ name }: Provider): boolean =>
      !members.resource_providers.some(({ uuid }) => uuid === uuidOf(name));
    return ask(withoutRoots({ ...request, memberOf: {} }, fleet.filter(isOutside).map(markOf)));
  },
};

/** On purpose: an instance runs on a host, while Placement lets a pool be the root of a candidate. */
const poolIsNoHost: Difference = {
  name: 'a pool is not a host',
  touches: ({ resources, groups }, fleet) =>
    [resources, ...groups.map((group) => group.resources)].every((amounts) => poolsHave(amounts, fleet)),
  restate: (request, ask) => ask(withoutRoots(request, [SHARES])),
};

/** A quirk: when pools supply all of the unsuffixed group, Placement keeps that choice for only one of their hosts. */
const oneHostPerPool: Difference = {
  name: 'Placement pairs a pool with one of its hosts only',
  touches: ({ resources, groups }, fleet) =>
    !isEmpty(resources) && groups.length > 0 && poolsHave(resources, fleet),
  async restate(request, ask, { fleet }) {
    const others = (root: Provider): string[] => fleet.filter((other) => other !== root).map(markOf);
    return (await Promise.all(fleet.map((root) => ask(withoutRoots(request, others(root)))))).flat();
  },
};

/** A quirk: under isolate, Placement adds two groups' amounts in place, and the sum leaks into other candidates. */
const leakingSums: Difference = {
  name: 'Placement miscounts a class that an isolated group shares with the unsuffixed one',
  touches: ({ isolate, resources, groups }) =>
    isolate && groups.some((group) => Object.keys(group.resources).some((name) => name in resources)),
  async restate(request, ask) {
    const isIsolated = ({ mappings }: Candidate): boolean =>
      new Set(request.groups.flatMap(({ name }) => mappings[name])).size === request.groups.length;
    return (await ask({ ...request, isolate: false })).filter(isIsolated);
  },
};

/** A quirk: Placement finds no provider for a group that has no resources and only forbids. */
const forbiddingAnchor: Difference = {
  name: 'Placement matches nothing to a resourceless group that only forbids',
  touches: ({ groups }) => groups.some(onlyForbids),
  restate(request, ask) {
    const restated = (group: Group): Group =>
      onlyForbids(group) ? { ...group, traits: { ...group.traits, require: [ANY_PROVIDER] } } : group;
    return ask({ ...request, groups: request.groups.map(restated) });
  },
};

export const DIFFERENCES = [membershipOfTheHost, poolIsNoHost, oneHostPerPool, leakingSums, forbiddingAnchor];

/** Placement's candidates for the request, restated for each of the differences. */
export function candidatesAllowingFor(
  differences: readonly Difference[],
  request: Request,
  site: Site,
): Promise<Candidate[]> {
  const [first, ...rest] = differences;
  if (!first) return candidatesFor(site.placement, request);
  return first.restate(request, (restated) => candidatesAllowingFor(rest, restated, site), site);
}

function withoutRoots(request: Request, traits: readonly string[]): Request {
  const forbid = [...new Set([...(request.rootTraits.forbid ?? []), ...traits])];
  return { ...request, rootTraits: { ...request.rootTraits, forbid } };
}

function poolsHave(resources: Request['resources'], fleet: Fleet): boolean {
  return Object.keys(resources).every((name) =>
    fleet.some((root) => isPool(root) && name in root.inventories),
  );
}

function onlyForbids({ resources, traits }: Group): boolean {
  return isEmpty(resources) && !traits.require && !traits.anyOf;
}
