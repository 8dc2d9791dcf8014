// The known differences in how Berth and Placement interpret a request. No mismatch is simply ignored: the request is
// rewritten so that Placement reads it as Berth does, and the answers must then agree.
import { type Candidate, candidatesFor } from './candidates.ts';
import { ANY_PROVIDER, type Fleet, isPool, type Provider, SHARES, uniqueTraitOf, uuidOf } from './fleet.ts';
import type { PlacementServer } from './placement-server.ts';
import { METAL_CLASS } from './random-fleet.ts';
import { type Group, isEmpty, type Request, termsOf } from './request.ts';

export interface PlacementTarget {
  readonly placement: PlacementServer;
  readonly fleet: Fleet;
}

type GetCandidates = (request: Request) => Promise<Candidate[]>;

export interface Difference {
  readonly name: string;
  appliesTo(request: Request, fleet: Fleet): boolean;
  rewrite(request: Request, getCandidates: GetCandidates, target: PlacementTarget): Promise<Candidate[]>;
}

/**
 * By design: Berth's `aggregates` apply to the host, while member_of applies to each provider that supplies resources.
 */
const membershipOfTheHost: Difference = {
  name: 'aggregates speak of the host',
  appliesTo: ({ memberOf }) => termsOf(memberOf).length > 0,
  async rewrite(request, getCandidates, { placement, fleet }) {
    const terms = termsOf(request.memberOf).map((term) => `member_of=${term}`);
    const path = `/resource_providers?${terms.join('&')}`;
    const members = await placement.call<{ resource_providers: { uuid: string }[] }>('GET', path);
    const isOutside = ({ name }: Provider): boolean =>
      !members.resource_providers.some(({ uuid }) => uuid === uuidOf(name));
    return getCandidates(withoutRoots({ ...request, memberOf: {} }, fleet.filter(isOutside).map(uniqueTraitOf)));
  },
};

/**
 * By design: an instance runs on a host, and takes a bare-metal node whole. Placement lets a pool be the root of a
 * candidate, or a bare-metal node of which it takes nothing.
 */
const poolIsNoHost: Difference = {
  name: 'a pool is not a host',
  appliesTo: ({ resources, groups }, fleet) =>
    [resources, ...groups.map((group) => group.resources)].every((amounts) => poolsHave(amounts, fleet)),
  rewrite(request, getCandidates, { fleet }) {
    const nodes = fleet.filter(({ inventories }) => METAL_CLASS in inventories);
    return getCandidates(withoutRoots(request, [SHARES, ...nodes.map(uniqueTraitOf)]));
  },
};

/**
 * A Placement quirk: when pools supply all of the unsuffixed group, Placement keeps that choice for only one of their
 * hosts.
 */
const oneHostPerPool: Difference = {
  name: 'Placement pairs a pool with one of its hosts only',
  appliesTo: ({ resources, groups }, fleet) => !isEmpty(resources) && groups.length > 0 && poolsHave(resources, fleet),
  async rewrite(request, getCandidates, { fleet }) {
    const others = (root: Provider): string[] => fleet.filter((other) => other !== root).map(uniqueTraitOf);
    return (await Promise.all(fleet.map((root) => getCandidates(withoutRoots(request, others(root)))))).flat();
  },
};

/** A Placement quirk: under isolate, it adds two groups' amounts in place, and the sum leaks into other candidates. */
const leakingSums: Difference = {
  name: 'Placement miscounts a class that an isolated group shares with the unsuffixed one',
  appliesTo: ({ isolate, resources, groups }) =>
    isolate && groups.some((group) => Object.keys(group.resources).some((name) => name in resources)),
  async rewrite(request, getCandidates) {
    const isIsolated = ({ mappings }: Candidate): boolean =>
      new Set(request.groups.flatMap(({ name }) => mappings[name])).size === request.groups.length;
    return (await getCandidates({ ...request, isolate: false })).filter(isIsolated);
  },
};

/** A Placement quirk: it finds no provider for a group that has no resources and only forbidden traits. */
const forbiddingAnchor: Difference = {
  name: 'Placement matches nothing to a resourceless group that only forbids',
  appliesTo: ({ groups }) => groups.some(onlyForbids),
  rewrite(request, getCandidates) {
    const rewritten = (group: Group): Group =>
      onlyForbids(group) ? { ...group, traits: { ...group.traits, require: [ANY_PROVIDER] } } : group;
    return getCandidates({ ...request, groups: request.groups.map(rewritten) });
  },
};

export const DIFFERENCES = [membershipOfTheHost, poolIsNoHost, oneHostPerPool, leakingSums, forbiddingAnchor];

/** Placement's candidates for the request, after rewriting it for each of the differences. */
export function candidatesAllowingFor(
  differences: readonly Difference[],
  request: Request,
  target: PlacementTarget,
): Promise<Candidate[]> {
  const [first, ...rest] = differences;
  if (!first) return candidatesFor(target.placement, request);
  return first.rewrite(request, (rewritten) => candidatesAllowingFor(rest, rewritten, target), target);
}

function withoutRoots(request: Request, traits: readonly string[]): Request {
  const forbid = [...new Set([...(request.rootTraits.forbid ?? []), ...traits])];
  return { ...request, rootTraits: { ...request.rootTraits, forbid } };
}

function poolsHave(resources: Request['resources'], fleet: Fleet): boolean {
  return Object.keys(resources).every((name) => fleet.some((root) => isPool(root) && name in root.inventories));
}

function onlyForbids({ resources, traits }: Group): boolean {
  return isEmpty(resources) && !traits.require && !traits.anyOf;
}
