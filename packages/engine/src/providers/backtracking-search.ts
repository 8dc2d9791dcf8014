import { LIMITS, type Policy } from '@berth/api';
import type { Steps } from '@berth/base';
import {
  byName,
  type Demand,
  equivalenceKeyOf,
  freeCapacity,
  maxAllocation,
  type Needs,
  type Pick,
  type Provider,
} from '@berth/state';
import { countMissing } from '../costs/preferences.ts';
import { allocationCost } from '../costs/strategy.ts';
import type { MixSnapshot } from '../dense/mix-snapshot.ts';
import {
  type DemandState,
  demandStateOf,
  ProviderAssignment,
  type ProviderState,
  picksIn,
  unitsLeft,
} from './assignment.ts';
import type { NumaDivision } from './numa-division.ts';
import { CountingPruner } from './pruning.ts';
import { MIN_PER_SEARCH, type SearchBudget } from './search-budget.ts';

export interface ProviderProblem {
  /** One host's tree with parents before children, or a list of pools. */
  readonly providers: readonly Provider[];
  readonly needs: Needs;
  /** By demand: how many units these providers must supply. */
  readonly units: readonly number[];
  readonly policy: Policy;
  readonly asIfEmpty?: boolean;
  /** Under `dense`, it orders the providers so that the one that would strand the least capacity is tried first. */
  readonly mix?: MixSnapshot;
}

interface Outcome {
  readonly solution: Pick[][] | undefined;
  readonly hitLimit: boolean;
}

/**
 * Depth-first search that assigns one unit at a time, best provider first. The first descent usually succeeds, so the
 * expensive pruning (counting bounds and memoized dead ends) starts only after the first backtrack.
 */
export class BacktrackingSearch {
  readonly #problem: ProviderProblem;
  readonly #instanceCount: number;
  readonly #budget: SearchBudget;
  readonly #assignment: ProviderAssignment;
  readonly #demandStates: DemandState[] = [];
  readonly #subtrees: DemandState[][] = [];
  readonly #deadEnds = new Set<string>();
  readonly #division: NumaDivision | undefined;
  #solution: Pick[][] | undefined;
  #pruner: CountingPruner | undefined;
  #backtracking = false;
  #spent = 0;
  /** Set at the first step that counts. */
  #limit: number | undefined;

  constructor(problem: ProviderProblem, instanceCount: number, budget: SearchBudget, division?: NumaDivision) {
    const { providers, needs, units, asIfEmpty = false } = problem;
    this.#problem = problem;
    this.#instanceCount = instanceCount;
    this.#budget = budget;
    this.#division = division;
    this.#assignment = new ProviderAssignment(providers, needs, asIfEmpty);
    const demands = inSearchOrder(needs).filter(({ index }) => units[index]);
    for (let instance = 0; instance < instanceCount; instance++) {
      const demandStates = demands.map((demand) => demandStateOf(demand, instance, units[demand.index] ?? 0));
      this.#demandStates.push(...demandStates);
      for (const members of needs.subtrees)
        this.#subtrees.push(demandStates.filter(({ demand }) => members.includes(demand)));
    }
  }

  solve(): Pick[][] | undefined {
    const steps = this.#search();
    const first = steps.next();
    const { solution, hitLimit } = first.done ? first.value : this.#budget.finish(this.#key, steps);
    this.#budget.hitLimit ||= hitLimit;
    return solution;
  }

  /** It yields only once it has become a long search. */
  *#search(): Steps<Outcome> {
    if (this.#instanceCount > 1 && this.#shouldPrune(0)) return { solution: undefined, hitLimit: false };
    const tooDeep = unitsLeft(this.#demandStates) > LIMITS.units;
    const found = !tooDeep && (yield* this.#extend(0));
    return { solution: this.#solution, hitLimit: !found && (tooDeep || this.#isOverLimit) };
  }

  /** Equal for two searches of the same providers in the same state. */
  get #key(): string {
    const { providers, needs, units, asIfEmpty = false } = this.#problem;
    const states = new ProviderAssignment(providers, needs, asIfEmpty).suppliers.map(({ provider, eligible, free }) => [
      [provider.name, provider.parent?.name, provider.numaNode?.name],
      eligible,
      [...free].map(([resourceClass, amount]) => [amount, maxAllocation(provider, resourceClass)]),
    ]);
    return equivalenceKeyOf(needs, this.#instanceCount) + JSON.stringify([units, !this.#division, states]);
  }

  /** With every unit assigned, only the NUMA nodes' shares can still fail. */
  #finish(): boolean {
    const picks = Array.from({ length: this.#instanceCount }, (): Pick[] => []);
    for (const demandState of this.#demandStates) picks[demandState.instance]?.push(...picksIn(demandState));
    this.#solution = this.#division ? this.#division.complete(picks) : picks;
    return this.#solution !== undefined;
  }

  get #isOverLimit(): boolean {
    return this.#spent > (this.#limit ?? 0);
  }

  *#extend(position: number): Steps<boolean> {
    const demandState = this.#demandStates[position];
    if (!demandState) return this.#finish();
    if (!this.#backtracking) return yield* this.#branch(demandState, position);
    const steps = this.#assignment.suppliers.length * this.#problem.needs.demands.length;
    this.#limit ??= this.#budget.forProviders.searchLimit;
    this.#spent += steps;
    this.#budget.forProviders.spend(steps);
    if (this.#spent > MIN_PER_SEARCH) yield;
    const state = `${position}.${demandState.picked.length}:${this.#assignment.canonicalKey(demandState, this.#openSubtrees(demandState))}`;
    if (this.#deadEnds.has(state) || this.#shouldPrune(position)) return false;
    if (yield* this.#branch(demandState, position)) return true;
    this.#deadEnds.add(state);
    return false;
  }

  *#branch(demandState: DemandState, position: number): Steps<boolean> {
    const assignment = this.#assignment;
    const candidates = this.#rankedSuppliers(demandState);
    if (candidates.length < demandState.units - demandState.picked.length) return false;
    const subtrees = this.#subtrees.filter((members) => members.includes(demandState));
    const failed = new Set<string>();
    for (const supplier of candidates) {
      if (failed.size === 0 || !failed.has(this.#symmetryKeyOf(supplier, demandState))) {
        if (failed.size > 0 && this.#shouldPrune(position)) break;
        assignment.assign(supplier, demandState);
        const next = demandState.picked.length < demandState.units ? position : position + 1;
        if (subtrees.every((members) => assignment.canShareSubtree(members)) && (yield* this.#extend(next)))
          return true;
        assignment.unassign(supplier, demandState);
        this.#backtracking = true;
        failed.add(this.#symmetryKeyOf(supplier, demandState));
      }
      demandState.rejected.add(supplier);
    }
    for (const supplier of candidates) demandState.rejected.delete(supplier);
    return false;
  }

  #shouldPrune(position: number): boolean {
    this.#pruner ??= new CountingPruner(this.#assignment);
    return this.#isOverLimit || this.#pruner.isInfeasible(this.#demandStates.slice(position));
  }

  /** Orders by missing preferred capabilities, then stranded capacity, then the strategy's cost, then name. */
  #rankedSuppliers(demandState: DemandState): ProviderState[] {
    const { policy, needs } = this.#problem;
    const { amounts, prefer } = demandState.demand;
    const costOf = ({ provider, free }: ProviderState): number =>
      amounts.reduce((sum, [resourceClass, amount]) => {
        const allocated = freeCapacity(provider, resourceClass, needs) - (free.get(resourceClass) ?? 0) + amount;
        const weight = policy.resourceWeights[resourceClass] ?? 1;
        return sum + weight * allocationCost([provider], resourceClass, allocated, policy);
      }, 0);
    const suppliers = this.#assignment.suppliers.filter((supplier) =>
      this.#assignment.canAssign(supplier, demandState),
    );
    const stranded = this.#strandedAfter(suppliers, demandState);
    return suppliers
      .map((supplier, position) => ({
        supplier,
        missingPreferences: countMissing(supplier.provider, prefer),
        stranded: stranded?.[position] ?? 0,
        cost: costOf(supplier),
      }))
      .sort(
        (a, b) =>
          a.missingPreferences - b.missingPreferences ||
          a.stranded - b.stranded ||
          a.cost - b.cost ||
          byName(a.supplier.provider, b.supplier.provider),
      )
      .map(({ supplier }) => supplier);
  }

  #strandedAfter(suppliers: readonly ProviderState[], { demand, units, picked }: DemandState): number[] | undefined {
    const { mix } = this.#problem;
    if (!mix || suppliers.length <= units - picked.length) return undefined;
    const providers = suppliers.map(({ provider }) => provider);
    return mix.strandedAfterEach(providers, demand, this.#demandStates.flatMap(picksIn));
  }

  /** Equal for two suppliers if every assignment that fails with one would also fail with the other. */
  #symmetryKeyOf(supplier: ProviderState, demandState: DemandState): string {
    const { provider } = supplier;
    const state = this.#assignment.stateKeyOf(supplier, demandState, this.#openSubtrees(demandState));
    if (this.#subtrees.length === 0) return state;
    const isLeaf = !this.#assignment.suppliers.some((other) => other.provider.parent === provider);
    return isLeaf ? `${state} under ${provider.parent?.name}` : `${state} at ${provider.name}`;
  }

  #openSubtrees({ instance }: DemandState): DemandState[][] {
    return this.#subtrees.filter((members) =>
      members.some((demandState) => demandState.instance === instance && demandState.picked.length < demandState.units),
    );
  }
}

/** Parts with preferences come first. Parts that share a subtree are adjacent, so that conflicts show early. */
function inSearchOrder({ demands, subtrees }: Needs): Demand[] {
  const withPreferences = demands.filter(({ prefer }) => prefer.length > 0);
  const ordered = new Set<Demand>();
  const add = (demand: Demand): void => {
    if (ordered.has(demand)) return;
    ordered.add(demand);
    for (const members of subtrees) if (members.includes(demand)) members.forEach(add);
  };
  [...withPreferences, ...demands].forEach(add);
  return [...ordered];
}
