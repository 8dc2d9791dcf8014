// Costs for the preferences that a request states: `near`, preferred capabilities and soft group rules.
import type { Host, Needs, Provider, Tree } from '@berth/state';
import type { Cost } from './costs.ts';

/** The mean topology distance to the providers in `near`, as a fraction of the maximum distance. */
export const nearCost: Cost = {
  name: 'near',
  steady: true,
  // The shape holds the providers' locations, not their names, so a provider that moves invalidates no ranking.
  shape: ({ definition }, fleet) =>
    definition.near?.map((name) => {
      const tree = fleet.provider(name)?.tree;
      return tree && [tree.report.shared ? null : tree.name, ...tree.domains];
    }),
  ofHost(host, { definition }, fleet) {
    if (!definition.near) return 0;
    const levels = fleet.policy.topologyLevels;
    const sum = definition.near.reduce((total, name) => total + distance(host, fleet.provider(name)?.tree, levels), 0);
    return sum / definition.near.length / (levels.length + 1);
  },
};

function distance(host: Host, other: Tree | undefined, levels: readonly string[]): number {
  if (other?.root === host.root) return 0;
  const shared = levels.findIndex(
    (level) => host.domains.has(level) && host.domains.get(level) === other?.domains.get(level),
  );
  return 1 + (shared < 0 ? levels.length : shared);
}

/** The fraction of preferred capabilities that are missing, on the host or on the providers of a part. */
export const preferCost: Cost = {
  name: 'prefer',
  steady: true,
  shape: ({ definition }) => definition.capabilities?.prefer,
  ofHost: ({ root }, needs) =>
    shareOfPreferences(countMissing(root, needs.definition.capabilities?.prefer ?? []), needs),
  ofPicks(picks, needs) {
    let missing = 0;
    for (const { demand, provider } of picks) missing += countMissing(provider, demand.prefer) / demand.count;
    return shareOfPreferences(missing, needs);
  },
};

export function countMissing({ capabilities }: Provider, preferred: readonly string[]): number {
  return preferred.reduce((count, capability) => count + (capabilities.has(capability) ? 0 : 1), 0);
}

function shareOfPreferences(count: number, { definition, demands }: Needs): number {
  if (count === 0) return 0;
  const onHost = definition.capabilities?.prefer?.length ?? 0;
  return count / demands.reduce((sum, demand) => sum + demand.prefer.length, onHost);
}

/** The mean over the soft group rules: 0 for a rule that holds, and from 1/2 towards 1 as its violation grows. */
export const groupCost: Cost = {
  name: 'group',
  ofHost(host, { memberships }, fleet) {
    const soft = memberships.filter((membership) => membership.soft);
    const sum = soft.reduce((total, membership) => total + 1 - 1 / (1 + fleet.groups.violations(membership, host)), 0);
    return sum === 0 ? 0 : sum / soft.length;
  },
};
