import { getOrInsert } from '@berth/base';
import type { Provider } from '@berth/state';
import { hasTrait } from '../model/traits.ts';
import type { Choice, Supplier } from './choices.ts';
import { NESTED_SINCE, type Problem } from './problem.ts';
import type { StepBudget } from './step-budget.ts';

/** Describing an option takes about as long as this many steps of the search. */
const STEPS_PER_OPTION = 4;

/**
 * The options after the one at `at` that could swap places with it, unnoticed by the rest of the search. Where places
 * in the tree matter, whole subtrees swap, so two ports are interchangeable only if their cards are.
 */
export function interchangeableWith(
  choice: Choice,
  at: number,
  choices: readonly Choice[],
  problem: Problem,
  budget: StepBudget,
): Supplier[] {
  const states = new Map<Provider, string>();
  for (const [index, each] of choices.entries()) {
    budget.spend(STEPS_PER_OPTION * each.options.length);
    for (const [position, option] of each.options.entries()) {
      const { provider } = option;
      const isOpen = each.picks.length < each.groups.length && (each !== choice || position >= at);
      const role = `${isOpen ? `open ${index},` : ''}${each.picks.includes(position) ? `picked ${index},` : ''}`;
      states.set(provider, (states.get(provider) ?? stateOf(option, problem)) + role);
    }
  }
  const placesMatter = problem.query.sameSubtree.length > 0 || problem.version < NESTED_SINCE;
  const describe = placesMatter ? withPlaces(states) : (provider: Provider) => states.get(provider);
  const wanted = describe((choice.options[at] as Supplier).provider);
  return choice.options.slice(at + 1).filter(({ provider }) => describe(provider) === wanted);
}

function stateOf({ provider, left }: Supplier, { jointTraits }: Problem): string {
  return `${left} ${jointTraits.map((traits) => traits.some((trait) => hasTrait(provider, trait)))} `;
}

/** Describes a provider by the subtrees of itself and of each of its ancestors. */
function withPlaces(states: ReadonlyMap<Provider, string>): (provider: Provider) => string {
  const children = new Map<Provider, Set<Provider>>();
  for (let provider of states.keys())
    for (; provider.parent; provider = provider.parent)
      getOrInsert(children, provider.parent, () => new Set()).add(provider);
  const [numbers, subtrees] = [new Map<string, number>(), new Map<Provider, number>()];
  const subtreeOf = (provider: Provider): number =>
    getOrInsert(subtrees, provider, () => {
      const below = Array.from(children.get(provider) ?? [], subtreeOf).sort();
      return getOrInsert(numbers, `${states.get(provider)} ${below}`, () => numbers.size);
    });
  const pathOf = (provider: Provider): string =>
    `${provider.parent ? pathOf(provider.parent) : ''}/${subtreeOf(provider)}`;
  return pathOf;
}
