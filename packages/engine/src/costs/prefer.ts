import type { Needs, Provider } from '@berth/fleet';
import type { Cost } from './cost.ts';

/** The share of the preferred capabilities that are missing: the host's from the host, a part's from its providers. */
export const prefer: Cost = {
  name: 'prefer',
  steady: true,
  shape: ({ definition }) => definition.capabilities?.prefer,
  ofHost: ({ root }, needs) => shareOf(missing(root, needs.definition.capabilities?.prefer ?? []), needs),
  ofPicks: (picks, needs) =>
    shareOf(
      picks.reduce((sum, { demand, provider }) => sum + missing(provider, demand.prefer) / demand.count, 0),
      needs,
    ),
};

export function missing({ capabilities }: Provider, preferred: readonly string[]): number {
  return preferred.reduce((count, capability) => count + (capabilities.has(capability) ? 0 : 1), 0);
}

function shareOf(count: number, { definition, demands }: Needs): number {
  if (count === 0) return 0;
  return (
    count /
    demands.reduce((sum, demand) => sum + demand.prefer.length, definition.capabilities?.prefer?.length ?? 0)
  );
}
