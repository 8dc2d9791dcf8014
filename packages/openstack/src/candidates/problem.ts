// A query in the form that the search of each tree reads.
import { groupBy, sumOf } from '@berth/base';
import { externalNeeds, type Needs, type Tree } from '@berth/state';
import type { PlacementModel } from '../model/placement-model.ts';
import type { Condition } from '../protocol/filters.ts';
import type { CandidateQuery, RequestGroup } from './query.ts';

export const NESTED_SINCE = 29;

interface Amount {
  readonly resourceClass: string;
  /** In the problem's `classes`. */
  readonly index: number;
  readonly amount: number;
}

/** One class of the unsuffixed group, or suffixed groups that are equal. Each of its `groups` needs one provider. */
export interface Demand {
  /** Positions in the query's groups. */
  readonly groups: readonly number[];
  readonly isSuffixed: boolean;
  readonly amounts: readonly Amount[];
  /** What each of its providers must meet alone. */
  readonly traits: Condition;
  readonly aggregates: Condition;
  readonly tree: Tree | undefined;
  /** The positions of the lists of `same_subtree` that name it. */
  readonly subtrees: readonly number[];
  /** Demands of one shape differ only in which providers may meet them. */
  readonly shape: string;
}

export interface Problem {
  readonly query: CandidateQuery;
  readonly version: number;
  /** Problems with one key have the same candidates. */
  readonly key: string;
  readonly model: PlacementModel;
  readonly needs: Needs;
  readonly classes: readonly string[];
  /** By class: the amounts of all groups together, and the most that one provider could be asked for. */
  readonly totals: readonly number[];
  readonly maxPerProvider: readonly number[];
  readonly demands: readonly Demand[];
  /** Of each list, some provider of the unsuffixed group must have one trait. */
  readonly jointTraits: Condition['anyOf'];
}

/** Returns undefined if `in_tree` names no provider. */
export function problemOf(query: CandidateQuery, version: number, model: PlacementModel): Problem | undefined {
  const { groups, sameSubtree, isolate } = query;
  if (groups.some(({ inTree }) => inTree && !model.find(inTree))) return undefined;
  const classes = [...new Set(groups.flatMap(({ resources }) => [...resources.keys()]))];
  const demandsOf = ({ suffix, resources, traits, aggregates, inTree }: RequestGroup, position: number): Demand[] => {
    const all = classes.flatMap((resourceClass, index) => {
      const amount = resources.get(resourceClass);
      return amount === undefined ? [] : { resourceClass, index, amount };
    });
    const isSuffixed = suffix !== '';
    const subtrees = sameSubtree.flatMap((suffixes, index) => (suffixes.includes(suffix) ? index : []));
    return (isSuffixed ? [all] : all.map((amount) => [amount])).map((amounts) => ({
      groups: [position],
      isSuffixed,
      amounts,
      traits: isSuffixed ? traits : { anyOf: [], forbid: traits.forbid },
      aggregates,
      // Placement applies `in_tree` only to resources.
      tree: inTree && amounts.length > 0 ? model.find(inTree)?.tree : undefined,
      subtrees,
      shape: JSON.stringify([isSuffixed, amounts, subtrees]),
    }));
  };
  const equal = groupBy(groups.flatMap(demandsOf), ({ shape, traits, aggregates, tree }) =>
    JSON.stringify([shape, traits, aggregates, tree?.name]),
  );
  const unsuffixed = groups.find(({ suffix }) => !suffix);
  const totals = classes.map((name) => sumOf(groups, ({ resources }) => resources.get(name) ?? 0));
  const maxIfIsolated = (name: string): number =>
    Math.max(...groups.map(({ suffix, resources }) => (suffix && resources.get(name)) || 0)) +
    (unsuffixed?.resources.get(name) ?? 0);
  return {
    query,
    version,
    key: JSON.stringify({ ...query, limit: undefined, version }, (_, value) =>
      value instanceof Map ? [...value] : value,
    ),
    model,
    needs: externalNeeds(model.fleet),
    classes,
    totals,
    maxPerProvider: isolate ? classes.map(maxIfIsolated) : totals,
    demands: Array.from(equal.values(), (all) => ({
      ...(all[0] as Demand),
      groups: all.flatMap(({ groups }) => groups),
    })),
    jointTraits: unsuffixed?.traits.anyOf ?? [],
  };
}
