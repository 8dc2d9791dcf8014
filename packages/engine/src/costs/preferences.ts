// Costs for the preferences that a request states: `near`, preferred capabilities and soft group rules.
import {
  domainOf,
  type Fleet,
  type GroupMembership,
  type Host,
  type Needs,
  type Provider,
  type Tree,
} from '@berth/state';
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

export function countMissing(provider: Provider, preferred: readonly string[]): number {
  return preferred.reduce((count, capability) => count + (provider.hasCapability(capability) ? 0 : 1), 0);
}

function shareOfPreferences(count: number, { definition, demands }: Needs): number {
  if (count === 0) return 0;
  const onHost = definition.capabilities?.prefer?.length ?? 0;
  return count / demands.reduce((sum, demand) => sum + demand.prefer.length, onHost);
}

/** A host without a domain for a spread or a partition is worse than a domain with thousands of members. */
const NO_DOMAIN_COST = 1000;

/** The mean of `violationCost` over the soft group rules. The solver's search/group-rules.ts repeats it. */
export const groupCost = groupCostOf(() => true);

/** The part of `groupCost` that comes from some of the rules. */
export function groupCostOf(isIncluded: (membership: GroupMembership) => boolean): Cost {
  return {
    name: 'group',
    ofHost(host, { memberships }, fleet) {
      let [sum, rules] = [0, 0];
      for (const membership of memberships) {
        if (!membership.soft) continue;
        rules += 1;
        if (isIncluded(membership)) sum += softRuleCost(membership, host, fleet);
      }
      return sum === 0 ? 0 : sum / rules;
    },
  };
}

function softRuleCost(membership: GroupMembership, host: Host, { groups }: Fleet): number {
  const domain = domainOf(host, membership.level);
  if (membership.policy !== 'affinity')
    return domain === undefined ? NO_DOMAIN_COST : violationCost(groups.violations(membership, host));
  if (domain === undefined) return 1;
  // Unlike a hard group, a soft one may be joined in any of its domains while a member moves.
  const domains = groups.domains(membership);
  return domains.size === 0 || domains.has(domain) ? 0 : violationCost(1);
}

/** The least weighted cost of entering a further domain of one of the request's soft affinity groups. */
export function furtherDomainCostOf({ memberships }: Needs, { policy }: Fleet): number {
  return policy.costs.group * (violationCost(1) / memberships.filter(({ soft }) => soft).length);
}

/** 1/2 for breaking a rule by one member, and 1/4 for each further one. A bound would make the steps shrink. */
function violationCost(members: number): number {
  return members > 0 ? (1 + members) / 4 : 0;
}
