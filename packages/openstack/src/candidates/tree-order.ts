import type { Definition, Part } from '@berth/api';
import type { Engine } from '@berth/engine';
import { needsIn, type Tree } from '@berth/state';
import { hasTrait, OPENSTACK, SHARING_TRAIT } from '../model/traits.ts';
import type { Demand, Problem } from './problem.ts';

/**
 * Every tree that may have candidates, best first. OpenStack can boot only on the trees that it has created, so those
 * come before Berth's own. Among either, the hosts that the engine ranks come before the trees that it rejects.
 */
export function* treesInOrder(problem: Problem, engine: Engine): Generator<Tree> {
  const { fleet } = problem.model;
  const only = problem.demands.find(isConfinedToTree)?.tree;
  if (only) return yield only;
  const isOwn = ({ report }: Tree): boolean => report.managedBy === OPENSTACK;
  const ranked: Tree[] = [];
  for (const host of engine.hostsInOrder(needsIn(fleet, definitionFor(problem), 1))) {
    ranked.push(host);
    if (isOwn(host)) yield host;
  }
  const known = new Set(ranked);
  const rejected = [...fleet.hosts.values(), ...fleet.pools.values()].filter((tree) => !known.has(tree));
  yield* rejected.filter(isOwn);
  yield* [...ranked, ...rejected].filter((tree) => !isOwn(tree));
}

/** A suffixed group may be met by a sharing provider of its tree, for the candidates of another. */
function isConfinedToTree({ tree, isSuffixed }: Demand): boolean {
  return tree !== undefined && !(isSuffixed && tree.providers.some((provider) => hasTrait(provider, SHARING_TRAIT)));
}

/**
 * The boot that costs what the query does. The search checks the traits and subtrees, so queries that differ only in
 * those share a ranking. The aggregates are included because naming one opens it if it is isolated.
 */
function definitionFor({ demands, query }: Problem): Definition {
  const unsuffixed = query.groups.find(({ suffix }) => !suffix);
  const parts = demands.flatMap(({ isSuffixed, amounts, groups }): Part[] => {
    if (!isSuffixed || amounts.length === 0) return [];
    const resources = Object.fromEntries(amounts.map(({ resourceClass, amount }) => [resourceClass, amount]));
    // The units of one part never share a provider.
    return query.isolate ? [{ resources, count: groups.length }] : groups.map(() => ({ resources }));
  });
  const anyOf = unsuffixed?.aggregates.anyOf ?? [];
  return {
    preemptible: false,
    resources: Object.fromEntries(unsuffixed?.resources ?? []),
    ...(anyOf.length > 0 && { aggregates: { anyOf } }),
    ...(parts.length > 0 && { parts, isolate: query.isolate }),
  };
}
