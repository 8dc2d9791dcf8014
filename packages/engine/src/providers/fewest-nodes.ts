import { sumOf } from '@berth/base';
import type { Pick, Provider } from '@berth/state';
import { furtherNodesOf } from '../costs/numa-nodes.ts';
import { countMissing } from '../costs/preferences.ts';
import { allocationCost } from '../costs/strategy.ts';
import type { ProviderProblem } from './backtracking-search.ts';
import { numaScopesOf, scopeOf } from './numa-division.ts';

/**
 * Picks the providers of one instance under the fewest NUMA nodes that lose it no preferred capability. `findAmong`
 * searches some of the problem's providers.
 */
export function findOnFewestNodes(
  problem: ProviderProblem,
  nodes: readonly Provider[],
  findAmong: (providers: readonly Provider[]) => Pick[] | undefined,
): Pick[] | undefined {
  const onEachNode = nodes.map((node) => findAmong(scopeOf([node], problem.providers).providers));
  const local = bestOf(
    onEachNode.filter((picks) => picks !== undefined),
    problem,
  );
  if (local && missingPreferencesOf(local) === 0) return local;
  const anywhere = findAmong(problem.providers);
  if (!anywhere) return local;
  const isAsGood = (picks: Pick[] | undefined): boolean =>
    picks !== undefined && missingPreferencesOf(picks) <= missingPreferencesOf(anywhere);
  if (isAsGood(local)) return local;
  if (furtherNodesOf(anywhere) < 2) return anywhere;
  for (const { nodeCount, providers } of numaScopesOf(problem)) {
    if (nodeCount > furtherNodesOf(anywhere)) break;
    const picks = nodeCount > 1 ? findAmong(providers) : undefined;
    if (isAsGood(picks)) return picks;
  }
  return anywhere;
}

/** Orders as the search orders single providers: by missing preferences, stranded capacity and the strategy's cost. */
function bestOf(choices: readonly Pick[][], { policy, mix }: ProviderProblem): Pick[] | undefined {
  if (choices.length < 2) return choices[0];
  const costOf = ({ demand, provider }: Pick): number =>
    sumOf(
      demand.amounts,
      ([name, amount]) => (policy.resourceWeights[name] ?? 1) * allocationCost([provider], name, amount, policy),
    );
  return choices
    .map((picks) => ({
      picks,
      missing: missingPreferencesOf(picks),
      stranded: mix?.strandingOf(picks) ?? 0,
      cost: sumOf(picks, costOf),
    }))
    .sort((a, b) => a.missing - b.missing || a.stranded - b.stranded || a.cost - b.cost)[0]?.picks;
}

function missingPreferencesOf(picks: readonly Pick[]): number {
  return sumOf(picks, ({ demand, provider }) => countMissing(provider, demand.prefer) / demand.count);
}
