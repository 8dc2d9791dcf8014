import { canonicalJson } from '@berth/api';
import { allocationsOf, type Host, type Pick, reachableProviders, unitsIn } from '@berth/state';
import { canServeUnit } from '../providers/demands.ts';
import {
  applyPerRequestRules,
  bestCandidateOn,
  byCost,
  type Candidate,
  type PlacementContext,
} from '../scoring/candidates.ts';
import type { Progress } from '../slices/sliced-search.ts';
import {
  crossHostLimits,
  fullHosts,
  groupCapacity,
  isInfeasibleByFlow,
  needsBacktracking,
  remainingIn,
  type SharedCapacity,
} from './flow-bound.ts';
import { fits, type PartialPlacement, type PlacedInstance } from './partial-placement.ts';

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
export function backtrack(
  partial: PartialPlacement,
  count: number,
  eligible: readonly Host[],
  progress: Progress,
): void {
  const { context } = partial;
  const outcome = progress.of('outcome', () => ({ hasFailed: false, hitLimit: false }));
  if (!outcome.hasFailed && needsBacktracking(eligible, context)) {
    const greedy = partial.instances;
    const full = progress.of('full', () => fullHosts(partial));
    partial.reset();
    const hosts = feasibleHosts(eligible, context, progress);
    const { mayFit } = progress.of('bound', () => ({
      mayFit: needsBacktracking(hosts, context) && !isInfeasibleByFlow(hosts, full, count, context),
    }));
    if (mayFit) {
      const byHost = new DepthFirstSearch(partial, count, progress.nested('by host'));
      if (byHost.solve(hosts.map((host) => ({ host })))) return;
      const exhaustive = new DepthFirstSearch(partial, count, progress.nested('by provider'));
      if (exhaustive.solve(exhaustive.choicesOnEach(hosts))) return;
      outcome.hitLimit = exhaustive.hitLimit;
    }
    outcome.hasFailed = true;
    partial.reset(greedy);
  }
  context.budget.hitLimit ||= outcome.hitLimit;
}

/** Cheapest first. */
function feasibleHosts(eligible: readonly Host[], context: PlacementContext, progress: Progress): Host[] {
  const state = progress.of('hosts', () => ({ left: eligible.toReversed(), candidates: [] as Candidate[] }));
  for (let done = 0; state.left.length > 0; context.budget.checkSlice(++done)) {
    const ranked = bestCandidateOn(state.left.at(-1) as Host, context);
    state.left.pop();
    const candidate = ranked && applyPerRequestRules(ranked, context);
    if (candidate) state.candidates.push(candidate);
  }
  return state.candidates
    .sort(byCost)
    .map(({ host }) => host)
    .filter((host) => context.fleet.hosts.get(host.name) === host);
}

/** How far a `DepthFirstSearch` has come. */
interface Position {
  stepsLeft: number;
  /** By instance: the index of the choice that is being tried. */
  readonly path: number[];
  /** The choices by provider, and how many hosts they cover. */
  readonly listed: { hosts: number; readonly choices: Choice[] };
  isExhausted: boolean;
}

/** One depth-first search with a step limit, starting from an empty partial placement. */
class DepthFirstSearch {
  readonly #partial: PartialPlacement;
  readonly #count: number;
  readonly #limits: readonly SharedCapacity[];
  readonly #position: Position;

  constructor(partial: PartialPlacement, count: number, progress: Progress) {
    const { needs, fleet, budget } = partial.context;
    this.#partial = partial;
    this.#count = count;
    this.#limits = crossHostLimits(needs).map((limit) => groupCapacity(limit, fleet));
    this.#position = progress.of('position', () => ({
      stepsLeft: budget.forInstances.searchLimit,
      path: [],
      listed: { hosts: 0, choices: [] },
      isExhausted: false,
    }));
  }

  get hitLimit(): boolean {
    return this.#position.stepsLeft < 0;
  }

  solve(choices: readonly Choice[]): boolean {
    this.#position.isExhausted ||= !this.#extend(choices, 0);
    return !this.#position.isExhausted;
  }

  choicesOnEach(hosts: readonly Host[]): Choice[] {
    const { listed } = this.#position;
    for (let done = 0; listed.hosts < hosts.length && !this.hitLimit; this.#partial.context.budget.checkSlice(++done))
      listed.choices.push(...this.#choicesOn(hosts[listed.hosts++] as Host));
    return listed.choices;
  }

  /** Instances are identical, so to break symmetry each takes its predecessor's choice or a later one. */
  #extend(choices: readonly Choice[], first: number): boolean {
    const partial = this.#partial;
    const { path } = this.#position;
    const depth = partial.size;
    if (depth === this.#count) return true;
    // The way back to where the last slice ended has been paid for.
    let isResumed = depth < path.length;
    if (!isResumed) {
      if (!this.#spend(choices.length - first)) return false;
      const hosts = this.#limits.length > 0 ? choices.slice(first).map(({ host }) => host) : [];
      if (this.#limits.some((limit) => remainingIn(hosts, limit) < this.#count - depth)) return false;
    }
    for (let index = path[depth] ?? first; index < choices.length; index++, isResumed = false) {
      if (!isResumed) {
        path.splice(depth, path.length, index);
        if (!this.#spend(STEPS_PER_CHOICE)) break;
        partial.context.budget.checkSlice();
      }
      const placed = this.#add(choices[index] as Choice);
      if (placed && this.#extend(choices, index)) return true;
      if (placed) partial.remove(placed);
    }
    path.length = depth;
    return false;
  }

  /** Every distinct set of allocations that one instance could have on the host. */
  #choicesOn(host: Host): Choice[] {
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
    this.#position.stepsLeft -= amount;
    this.#partial.context.budget.forInstances.spend(amount);
    return !this.hitLimit;
  }
}
