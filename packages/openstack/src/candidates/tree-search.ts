import { sumOf } from '@berth/base';
import type { Provider } from '@berth/state';
import { hasTrait } from '../model/traits.ts';
import type { Choice, Supplier } from './choices.ts';
import { NESTED_SINCE, type Problem } from './problem.ts';
import type { StepBudget } from './step-budget.ts';
import { interchangeableWith } from './symmetry.ts';

/**
 * Finds the ways to meet all demands in one tree, lazily and by backtracking. The groups of one choice pick their
 * options in ascending order, so each set of picks is found once, and not once for each of its permutations.
 */
export class TreeSearch {
  readonly #choices: readonly Choice[];
  readonly #problem: Problem;
  readonly #budget: StepBudget;
  #found = 0;

  constructor(choices: readonly Choice[], problem: Problem, budget: StepBudget) {
    this.#choices = choices;
    this.#problem = problem;
    this.#budget = budget;
  }

  /** Yields whenever the `picks` of the choices are a solution. */
  solutions(): Iterable<void> {
    return this.#hasEnoughInTotal() ? this.#extend(0, 0) : [];
  }

  *#extend(index: number, from: number): Generator<void> {
    const choice = this.#choices[index];
    if (!choice) {
      if (!this.#mayHaveJointTraits()) return;
      this.#found += 1;
      return yield;
    }
    const { options, groups, picks } = choice;
    let hopeless: Set<Supplier> | undefined;
    let failedAt: number | undefined;
    for (let at = from; at < options.length; at++) {
      const option = options[at] as Supplier;
      if (hopeless?.has(option) || this.#roomFor(choice, option) === 0) continue;
      if (options.length > 1 && !this.#mayComplete(index, at)) return;
      if (failedAt !== undefined) {
        // What has failed with one provider would fail with every equal one.
        hopeless ??= new Set();
        for (const each of interchangeableWith(choice, failedAt, this.#choices, this.#problem, this.#budget))
          hopeless.add(each);
        failedAt = undefined;
        if (hopeless.has(option)) continue;
      }
      const found = this.#found;
      picks.push(at);
      take(choice, option, 1);
      yield* picks.length < groups.length ? this.#extend(index, at) : this.#extend(index + 1, 0);
      take(choice, option, -1);
      picks.pop();
      if (this.#found === found) failedAt = at;
    }
  }

  /** For how many more of the choice's groups the supplier has room. */
  #roomFor({ demand, groups }: Choice, supplier: Supplier): number {
    const { query, version } = this.#problem;
    this.#budget.spend(1);
    let room = query.isolate && demand.isSuffixed ? 1 - supplier.suffixedGroups : groups.length;
    for (const { index, amount } of demand.amounts)
      room = Math.min(room, Math.floor((supplier.left[index] as number) / amount));
    if (room === 0 || (version < NESTED_SINCE && this.#usesRelativeOf(supplier.provider))) return 0;
    for (const subtree of demand.subtrees) if (!this.#mayJoin(subtree, supplier.provider, demand)) return 0;
    return room;
  }

  #usesRelativeOf(provider: Provider): boolean {
    return this.#pickedBy(this.#choices).some((other) => other !== provider && other.root === provider.root);
  }

  /** Whether, with this provider added, one of the list's providers is or may yet be above all the others. */
  #mayJoin(subtree: number, provider: Provider, joining: Choice['demand']): boolean {
    const members = this.#choices.filter(({ demand }) => demand.subtrees.includes(subtree));
    const picked = this.#pickedBy(members);
    const open = members.filter(
      ({ demand, groups, picks }) => picks.length + Number(demand === joining) < groups.length,
    );
    for (let top: Provider | undefined = provider; top; top = top.parent) {
      if (!picked.every((each) => isWithin(each, top as Provider))) continue;
      if (top === provider || picked.includes(top)) return true;
      if (open.some(({ options }) => options.some((option) => option.provider === top))) return true;
    }
    return false;
  }

  #pickedBy(choices: readonly Choice[]): Provider[] {
    const picked: Provider[] = [];
    for (const { options, picks } of choices) for (const at of picks) picked.push((options[at] as Supplier).provider);
    this.#budget.spend(this.#choices.length + picked.length);
    return picked;
  }

  /** Whether each open choice could be completed if it were the only one. The first goes on at the option `from`. */
  #mayComplete(first: number, from: number): boolean {
    for (let index = first; index < this.#choices.length; index++) {
      const choice = this.#choices[index] as Choice;
      let missing = choice.groups.length - choice.picks.length;
      for (let at = index === first ? from : 0; missing > 0 && at < choice.options.length; at++)
        missing -= this.#roomFor(choice, choice.options[at] as Supplier);
      if (missing > 0) return false;
    }
    return this.#mayHaveJointTraits();
  }

  #mayHaveJointTraits(): boolean {
    return this.#problem.jointTraits.every((traits) =>
      this.#choices.some(({ demand, options, picks: [pick] }) => {
        if (demand.isSuffixed) return false;
        const possible = pick === undefined ? options : [options[pick] as Supplier];
        this.#budget.spend(possible.length);
        return possible.some(({ provider }) => traits.some((trait) => hasTrait(provider, trait)));
      }),
    );
  }

  /** The sums over all choices, which `#mayComplete` would notice only near the end of each attempt. */
  #hasEnoughInTotal(): boolean {
    const { query, totals } = this.#problem;
    const suffixed = this.#choices.filter(({ demand }) => demand.isSuffixed);
    if (suffixed.length === 0 || this.#choices.length === 1) return true;
    if (query.isolate && optionsOf(suffixed).size < sumOf(suffixed, ({ groups }) => groups.length)) return false;
    return totals.every((total, index) => {
      const takers = this.#choices.filter(({ demand }) => demand.amounts.some((amount) => amount.index === index));
      return takers.length === 1 || total <= sumOf(optionsOf(takers), ({ left }) => left[index] as number);
    });
  }
}

function take({ demand }: Choice, supplier: Supplier, sign: 1 | -1): void {
  for (const { index, amount } of demand.amounts) (supplier.left[index] as number) -= sign * amount;
  if (demand.isSuffixed) supplier.suffixedGroups += sign;
}

function optionsOf(choices: readonly Choice[]): Set<Supplier> {
  const all = new Set<Supplier>();
  for (const { options } of choices) for (const option of options) all.add(option);
  return all;
}

function isWithin(provider: Provider | undefined, top: Provider): boolean {
  return provider !== undefined && (provider === top || isWithin(provider.parent, top));
}
