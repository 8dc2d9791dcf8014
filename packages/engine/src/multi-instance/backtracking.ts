import { canonicalJson } from '@berth/api';
import {
  allocationsOf,
  firstViolation,
  type Host,
  type Pick,
  proposalOf,
  reachableProviders,
  unitsIn,
} from '@berth/state';
import { canServeUnit } from '../providers/demands.ts';
import { applyPerRequestRules, bestCandidateOn, byCost, type PlacementContext } from '../scoring/candidates.ts';
import {
  crossHostLimits,
  fullHosts,
  groupCapacity,
  isInfeasibleByFlow,
  needsBacktracking,
  remainingIn,
  type SharedCapacity,
} from './flow-bound.ts';
import type { PartialPlacement, PlacedInstance } from './partial-placement.ts';

/** How many `SearchBudget` steps it takes to list or try one choice. */
const STEPS_PER_CHOICE = 100;

/** A host for one instance. Without `picks`, the providers are chosen greedily when the choice is tried. */
interface Choice {
  readonly host: Host;
  readonly picks?: readonly Pick[];
}

/**
 * When limits overlap, as racks, power feeds and pools may, greedy choices can be wrong. This backtracks over hosts,
 * and then over the providers too. If it fails without running out of budget, no placement exists.
 */
export function backtrack(partial: PartialPlacement, count: number, eligible: readonly Host[]): void {
  const { context } = partial;
  if (!needsBacktracking(eligible, context)) return;
  const greedy = partial.instances;
  const full = fullHosts(partial);
  partial.reset();
  const hosts = eligible
    .flatMap((host) => bestCandidateOn(host, context) ?? [])
    .flatMap((candidate) => applyPerRequestRules(candidate, context) ?? [])
    .sort(byCost)
    .map(({ host }) => host);
  if (needsBacktracking(hosts, context) && !isInfeasibleByFlow(hosts, full, count, context)) {
    if (new DepthFirstSearch(partial, count).solve(hosts.map((host) => ({ host })))) return;
    const exhaustive = new DepthFirstSearch(partial, count);
    if (exhaustive.solve(hosts.flatMap((host) => exhaustive.choicesOn(host)))) return;
    context.budget.hitLimit ||= exhaustive.hitLimit;
  }
  partial.reset(greedy);
}

/** One depth-first search with a step limit, starting from an empty partial placement. */
class DepthFirstSearch {
  readonly #partial: PartialPlacement;
  readonly #count: number;
  readonly #limits: readonly SharedCapacity[];
  #left: number;

  constructor(partial: PartialPlacement, count: number) {
    const { needs, fleet, budget } = partial.context;
    this.#partial = partial;
    this.#count = count;
    this.#limits = crossHostLimits(needs).map((limit) => groupCapacity(limit, fleet));
    this.#left = budget.searchLimit;
  }

  get hitLimit(): boolean {
    return this.#left < 0;
  }

  /** Instances are identical, so to break symmetry each takes its predecessor's choice or a later one. */
  solve(choices: readonly Choice[]): boolean {
    const partial = this.#partial;
    const missing = this.#count - partial.size;
    if (missing === 0) return true;
    if (!this.#spend(choices.length)) return false;
    const hosts = choices.map(({ host }) => host);
    if (this.#limits.some((limit) => remainingIn(hosts, limit) < missing)) return false;
    return choices.some((choice, index) => {
      const placed = this.#spend(STEPS_PER_CHOICE) && this.#add(choice);
      if (!placed || this.solve(choices.slice(index))) return Boolean(placed);
      partial.remove(placed);
      return false;
    });
  }

  /** Every distinct set of allocations that one instance could have on the host. */
  choicesOn(host: Host): Choice[] {
    const { context } = this.#partial;
    const choices = new Map<string, Choice>();
    const providers = reachableProviders(host);
    const units = unitsIn(context.needs);
    const extend = (picks: readonly Pick[]): void => {
      const demand = units[picks.length];
      if (!this.#spend(STEPS_PER_CHOICE)) return;
      if (!demand) {
        if (fits({ host, picks }, context)) choices.set(canonicalJson(allocationsOf(picks)), { host, picks });
        return;
      }
      const last = picks.at(-1);
      for (const provider of providers.slice(last?.demand === demand ? providers.indexOf(last.provider) + 1 : 0))
        if (canServeUnit(provider, demand)) extend([...picks, { demand, provider }]);
    };
    extend([]);
    return [...choices.values()];
  }

  #add({ host, picks }: Choice): PlacedInstance | undefined {
    const partial = this.#partial;
    if (!picks) return partial.addOnHost(host);
    return fits({ host, picks }, partial.context) ? partial.add({ host, picks }) : undefined;
  }

  #spend(amount: number): boolean {
    if (this.hitLimit) return false;
    this.#left -= amount;
    this.#partial.context.budget.spend(amount);
    return !this.hitLimit;
  }
}

function fits({ host, picks }: PlacedInstance, { needs, fleet }: PlacementContext): boolean {
  return firstViolation(proposalOf(0, host, picks), needs, fleet) === undefined;
}
