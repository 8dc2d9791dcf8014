import type { Demand, Needs, Pick } from '@berth/state';

/**
 * Parts pick providers in order, so an early pick can cost a later part a preferred capability. This makes each missed
 * preference mandatory in turn, along with those already met, and keeps the result if `find` succeeds.
 */
export function meetMorePreferences(
  first: Pick[],
  needs: Needs,
  find: (stricter: Needs) => Pick[] | undefined,
): Pick[] {
  const withPreferences = needs.demands.filter(({ prefer }) => prefer.length > 0);
  if (withPreferences.length < 2) return first;
  let picks = first;
  const isMet = ({ index }: Demand, capability: string): boolean =>
    picks.every(({ demand, provider }) => demand.index !== index || provider.hasCapability(capability));
  for (const part of withPreferences) {
    for (const preferred of part.prefer) {
      if (isMet(part, preferred)) continue;
      const requiredOf = (demand: Demand): string[] =>
        demand.prefer.filter(
          (capability) => (demand === part && capability === preferred) || isMet(demand, capability),
        );
      picks = find(withRequired(needs, requiredOf)) ?? picks;
    }
  }
  return picks.map(({ demand, provider }) => ({
    demand: (demand.part !== undefined && needs.demands[demand.index]) || demand,
    provider,
  }));
}

function withRequired(needs: Needs, requiredOf: (demand: Demand) => string[]): Needs {
  const demands = needs.demands.map((demand) => ({
    ...demand,
    capabilities: { ...demand.capabilities, require: [...(demand.capabilities?.require ?? []), ...requiredOf(demand)] },
  }));
  const subtrees = needs.subtrees.map((members) => members.flatMap(({ index }) => demands[index] ?? []));
  return { ...needs, demands, subtrees };
}
