import type { Demand, Needs, Pick } from '@berth/fleet';

/**
 * Parts choose in turn, so one may take a provider that keeps a later part from a capability it prefers. This
 * insists on each missed preference in turn, on top of those that are met, and keeps whatever `find` can satisfy.
 */
export function meetMorePreferences(
  first: Pick[],
  needs: Needs,
  find: (stricter: Needs) => Pick[] | undefined,
): Pick[] {
  const choosy = needs.demands.filter(({ prefer }) => prefer.length > 0);
  if (choosy.length < 2) return first;
  let picks = first;
  const isMet = ({ index }: Demand, capability: string): boolean =>
    picks.every(({ demand, provider }) => demand.index !== index || provider.capabilities.has(capability));
  for (const part of choosy) {
    for (const wish of part.prefer) {
      if (isMet(part, wish)) continue;
      const musts = (demand: Demand): string[] =>
        demand.prefer.filter(
          (capability) => (demand === part && capability === wish) || isMet(demand, capability),
        );
      picks = find(requiring(needs, musts)) ?? picks;
    }
  }
  return picks.map(({ demand, provider }) => ({ demand: needs.demands[demand.index] ?? demand, provider }));
}

function requiring(needs: Needs, musts: (demand: Demand) => string[]): Needs {
  const demands = needs.demands.map((demand) => ({
    ...demand,
    capabilities: {
      ...demand.capabilities,
      require: [...(demand.capabilities?.require ?? []), ...musts(demand)],
    },
  }));
  const subtrees = needs.subtrees.map((members) => members.flatMap(({ index }) => demands[index] ?? []));
  return { ...needs, demands, subtrees };
}
