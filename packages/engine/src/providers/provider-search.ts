// Chooses which providers supply an instance on one host. A request is a list of demands, and each unit of a demand is
// supplied whole by one provider (a pick): "4 VCPU" is one unit, and "2 GPUs" is a part with two units. The picks must
// respect capacity, `isolate` and `sameSubtree`. This is a constraint satisfaction problem, solved by backtracking with
// symmetry breaking and counting bounds. On a host with NUMA nodes, the search runs on the fewest nodes that suffice
// (fewest-nodes.ts), and those may share a class of `resources` (numa-division.ts).
import {
  canSupply,
  type Demand,
  freeCapacity,
  maxAllocation,
  type Needs,
  type Pick,
  type Provider,
} from '@berth/state';
import { BacktrackingSearch, type ProviderProblem } from './backtracking-search.ts';
import { findOnFewestNodes } from './fewest-nodes.ts';
import { NumaDivision } from './numa-division.ts';
import { meetMorePreferences } from './preferences.ts';
import type { SearchBudget } from './search-budget.ts';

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
