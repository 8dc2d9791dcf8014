// Which providers could meet each demand by itself, for one tree.
import { sumOf } from '@berth/base';
import { allocationCost } from '@berth/engine';
import { externalRoom, fitsUnits, type Provider, type Tree } from '@berth/state';
import { DISABLED_TRAIT, storedTraitsOf } from '../model/traits.ts';
import { hasTraits, isIn, isMember } from '../protocol/filters.ts';
import type { Demand, Problem } from './problem.ts';
import type { StepBudget } from './step-budget.ts';

/** A provider, and what a search has taken of it so far. */
export interface Supplier {
  readonly provider: Provider;
  /** By the index of a class: how much more one candidate may take. It is set where a demand needs it. */
  readonly left: number[];
  suffixedGroups: number;
}

/** Groups that are interchangeable in this tree, and the suppliers that they may choose from. */
export interface Choice {
  readonly demand: Demand;
  groups: readonly number[];
  /** The best by the strategy comes first. */
  readonly options: readonly Supplier[];
  /** Positions in `options`, one for each group that has chosen. */
  readonly picks: number[];
}

/** The choices come hardest first, so that a search fails early. Returns undefined if one has no option. */
export function choicesIn(tree: Tree, problem: Problem, budget: StepBudget): Choice[] | undefined {
  const { query, model, demands } = problem;
  if (!hasTraits(tree.root, query.rootTraits)) return undefined;
  const suppliers = model.reachableFrom(tree).map((provider): Supplier => ({ provider, left: [], suffixedGroups: 0 }));
  const choices: Choice[] = [];
  for (const demand of demands) {
    budget.spend(suppliers.length + choices.length);
    let options = suppliers.filter((each) => hasRoom(each, demand, problem) && matches(each.provider, demand, tree));
    if (options.length === 0) return undefined;
    if (options.length > 1) options = inStrategyOrder(options, demand, problem);
    const twin = choices.find((other) => other.demand.shape === demand.shape && isSameList(other.options, options));
    if (twin) twin.groups = twin.groups.concat(demand.groups);
    else choices.push({ demand, groups: demand.groups, options, picks: [] });
  }
  if (suppliers.length === 1) return choices;
  const sizeOf = ({ demand }: Choice): number => sumOf(demand.amounts, ({ amount }) => amount);
  return choices.sort((a, b) => a.options.length - b.options.length || sizeOf(b) - sizeOf(a));
}

function hasRoom({ provider, left }: Supplier, { amounts }: Demand, { needs, maxPerProvider }: Problem): boolean {
  for (const { resourceClass, index, amount } of amounts) {
    const supply = provider.supplies.get(resourceClass);
    if (!supply || !fitsUnits(supply, amount) || isWithdrawn(provider)) return false;
    // Room that no candidate could use is left out, so that more providers count as equal.
    left[index] ??= Math.min(
      externalRoom(provider, resourceClass, supply, needs),
      supply.maxUnit,
      maxPerProvider[index] as number,
    );
    if (left[index] < amount) return false;
  }
  return true;
}

/** A query can forbid a host that is unavailable by its trait, but not a child or a pool. */
function isWithdrawn(provider: Provider): boolean {
  if (provider.report && !provider.report.shared) return false;
  return provider.unavailableReason !== undefined && !storedTraitsOf(provider).has(DISABLED_TRAIT);
}

/** Only the unsuffixed group inherits the root's aggregates. A sharing provider inherits only those that exclude it. */
function matches(provider: Provider, { isSuffixed, traits, aggregates, tree }: Demand, anchor: Tree): boolean {
  if ((tree && provider.tree !== tree) || !hasTraits(provider, traits)) return false;
  if (isSuffixed) return isMember(provider, aggregates);
  if (tree && tree !== anchor) return false;
  if (aggregates.forbid.some((name) => isIn(provider, name) || isIn(anchor.root, name))) return false;
  return isMember(provider, aggregates) || (provider.tree === anchor && isMember(anchor.root, aggregates));
}

function inStrategyOrder(options: readonly Supplier[], { amounts }: Demand, { model }: Problem): Supplier[] {
  const { policy } = model.fleet;
  const costOf = ({ provider }: Supplier): number =>
    sumOf(
      amounts,
      ({ resourceClass, amount }) =>
        (policy.resourceWeights[resourceClass] ?? 1) * allocationCost([provider], resourceClass, amount, policy),
    );
  return options
    .map((option) => ({ option, cost: costOf(option) }))
    .sort((a, b) => a.cost - b.cost)
    .map(({ option }) => option);
}

function isSameList(a: readonly Supplier[], b: readonly Supplier[]): boolean {
  return a.length === b.length && a.every((each, index) => each === b[index]);
}
