// Chooses which providers supply an instance on one host. A request is a list of demands, and each unit of a demand is
// supplied whole by one provider (a pick): "4 VCPU" is one unit, and "2 GPUs" is a part with two units. The picks must
// respect capacity, `isolate` and `sameSubtree`. This is a constraint satisfaction problem, solved by backtracking with
// symmetry breaking and counting bounds. On a host with NUMA nodes, the search runs on the fewest nodes that suffice
// (fewest-nodes.ts), and those may share a class of `resources` (numa-division.ts).
import { LIMITS, type Policy } from '@berth/api';
import {
  byName,
  canSupply,
  type Demand,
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
import { findOnFewestNodes } from './fewest-nodes.ts';
import { NumaDivision } from './numa-division.ts';
import { meetMorePreferences } from './preferences.ts';
import { CountingPruner } from './pruning.ts';
import type { SearchBudget } from './search-budget.ts';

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

/** Picks the providers for one instance. If this fails without running out of budget, no assignment exists. */
export function findProviders(problem: ProviderProblem, budget: SearchBudget): Pick[] | undefined {
  const [only] = problem.providers;
  if (only && problem.providers.length === 1 && !problem.needs.definition.parts)
    return pickSingleProvider(only, problem);
  const nodes = only?.tree?.numaNodes;
  if (!nodes?.length) return searchProviders(problem, budget);
  // Running out of budget on some of the nodes doesn't put feasibility in doubt.
  const { hitLimit } = budget;
  const picks = findOnFewestNodes(problem, nodes, (providers) => searchProviders({ ...problem, providers }, budget));
  if (picks) budget.hitLimit = hitLimit;
  return picks;
}

function searchProviders(problem: ProviderProblem, budget: SearchBudget): Pick[] | undefined {
  const division = NumaDivision.of(problem);
  const undivided = division ? { ...problem, units: division.otherUnits } : problem;
  if (!problem.needs.demands.every((demand) => hasEnoughFreeProviders(demand, undivided))) return undefined;
  const find = (needs: Needs): Pick[] | undefined => findProvidersForInstances({ ...problem, needs }, 1, budget)?.[0];
  const picks = find(problem.needs);
  if (!picks) return undefined;
  // Running out of budget on a preference doesn't put feasibility in doubt, so restore the flag afterwards.
  const { hitLimit } = budget;
  const preferred = meetMorePreferences(picks, problem.needs, find);
  budget.hitLimit = hitLimit;
  return preferred;
}

/** Picks providers jointly for several instances that share the same providers. */
export function findProvidersForInstances(
  problem: ProviderProblem,
  instanceCount: number,
  budget: SearchBudget,
): Pick[][] | undefined {
  const division = NumaDivision.of(problem);
  const divided =
    division?.complete(Array.from({ length: instanceCount }, () => [])) &&
    new BacktrackingSearch({ ...problem, units: division.otherUnits }, instanceCount, budget, division).solve();
  return divided ?? new BacktrackingSearch(problem, instanceCount, budget).solve();
}

/** A cheap check that most hosts of a busy fleet fail, which saves setting up a search for them. */
function hasEnoughFreeProviders(
  { index, amounts }: Demand,
  { providers, needs, units, asIfEmpty }: ProviderProblem,
): boolean {
  let wanted = units[index] ?? 0;
  for (const provider of providers) {
    if (wanted === 0) break;
    if (amounts.every(([name, amount]) => amount <= freeCapacity(provider, name, needs, asIfEmpty))) wanted -= 1;
  }
  return wanted === 0;
}

/** The fast path: with one provider and no parts there is nothing to choose. */
function pickSingleProvider(provider: Provider, { needs, units, asIfEmpty }: ProviderProblem): Pick[] | undefined {
  const picks: Pick[] = [];
  for (const demand of needs.demands) {
    if (units[demand.index] === 0) continue;
    if (!canSupply(provider, demand)) return undefined;
    for (const [resourceClass, amount] of demand.amounts) {
      const free = freeCapacity(provider, resourceClass, needs, asIfEmpty);
      if (amount > Math.min(free, maxAllocation(provider, resourceClass))) return undefined;
    }
    picks.push({ demand, provider });
  }
  return picks;
}

/**
 * Depth-first search that assigns one unit at a time, best provider first. The first descent usually succeeds, so the
 * expensive pruning (counting bounds and memoized dead ends) starts only after the first backtrack.
 */
class BacktrackingSearch {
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
    if (this.#instanceCount > 1 && this.#shouldPrune(0)) return undefined;
    const tooDeep = unitsLeft(this.#demandStates) > LIMITS.units;
    const found = !tooDeep && this.#extend(0);
    this.#budget.hitLimit ||= !found && (tooDeep || this.#isOverLimit);
    this.#budget.spend(this.#spent);
    return this.#solution;
  }

  /** With every unit assigned, only the NUMA nodes' shares can still fail. */
  #finish(): boolean {
    const picks = Array.from({ length: this.#instanceCount }, (): Pick[] => []);
    for (const demandState of this.#demandStates) picks[demandState.instance]?.push(...picksIn(demandState));
    this.#solution = this.#division ? this.#division.complete(picks) : picks;
    return this.#solution !== undefined;
  }

  get #isOverLimit(): boolean {
    return this.#spent > this.#budget.searchLimit;
  }

  #extend(position: number): boolean {
    const demandState = this.#demandStates[position];
    if (!demandState) return this.#finish();
    if (!this.#backtracking) return this.#branch(demandState, position);
    this.#spent += this.#assignment.suppliers.length * this.#problem.needs.demands.length;
    const state = `${position}.${demandState.picked.length}:${this.#assignment.canonicalKey(demandState, this.#openSubtrees(demandState))}`;
    if (this.#deadEnds.has(state) || this.#shouldPrune(position)) return false;
    if (this.#branch(demandState, position)) return true;
    this.#deadEnds.add(state);
    return false;
  }

  #branch(demandState: DemandState, position: number): boolean {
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
        if (subtrees.every((members) => assignment.canShareSubtree(members)) && this.#extend(next)) return true;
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
