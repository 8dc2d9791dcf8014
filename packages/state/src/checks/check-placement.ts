import type { Allocations, Reason } from '@berth/api';
import { sumOf } from '@berth/base';
import type { Fleet } from '../fleet/fleet.ts';
import { TentativeChanges } from '../fleet/tentative-changes.ts';
import type { Proposal } from '../formats/claims.ts';
import type { Place } from '../formats/entities.ts';
import { allocatedAmount, allocationEntries } from '../model/allocations.ts';
import type { Needs } from '../model/needs.ts';
import { canShare } from '../model/numa.ts';
import { allocationsOf, isAncestorOrSelf, matchesPicks, type Pick, shareOf } from '../model/picks.ts';
import type { Provider } from '../model/provider.ts';
import { canSupply, freeCapacity, maxAllocation } from '../model/supply.ts';
import type { Host } from '../model/tree.ts';
import { checkNamedProviders } from './named-providers.ts';

/** The name of the first rule that the proposal breaks now, if any. Nothing in the proposal is trusted. */
export function firstViolation(proposal: Proposal, needs: Needs, fleet: Fleet): string | undefined {
  const host = fleet.hosts.get(proposal.host);
  if (!host) return 'host';
  const broken = fleet.constraints.find((constraint) => !constraint.admits(host, needs, fleet));
  if (broken) return broken.name;
  const picks = picksOf(proposal, needs, host);
  if (!picks || !satisfiesPartRules(picks, needs)) return 'parts';
  if (!matchesPicks(proposal.allocations, picks)) return 'allocations';
  return hasCapacity(proposal.allocations, picks, needs) ? undefined : 'capacity';
}

/** Whether all the proposals fit now, each in addition to those before it. */
export function allFit(proposals: readonly Proposal[], needs: Needs, fleet: Fleet): boolean {
  return TentativeChanges.whatIfUntracked(fleet, (tentative) =>
    proposals.every((proposal, index) => {
      if (firstViolation(proposal, needs, fleet) !== undefined) return false;
      if (index < proposals.length - 1) tentative.add(proposal, needs.memberships);
      return true;
    }),
  );
}

/** Whether the host could take the allocations now or, with `asIfEmpty`, once its instances have left. */
export function couldSupply(place: Place, needs: Needs, fleet: Fleet, asIfEmpty: boolean): boolean {
  const host = fleet.hosts.get(place.host);
  return (
    host !== undefined &&
    fleet.constraints.every(({ kind, admits }) => kind === 'room' || admits(host, needs, fleet)) &&
    hasRoomFor(place, needs, fleet, asIfEmpty)
  );
}

/** Like `couldSupply`, but it checks only the amounts. */
export function hasRoomFor(
  { host: name, allocations }: Place,
  needs: Needs,
  fleet: Fleet,
  asIfEmpty: boolean,
): boolean {
  const host = fleet.hosts.get(name);
  return allocationEntries(allocations).every(([supplier, resourceClass, amount]) => {
    const provider = host && supplierFor(host, supplier);
    return provider && !provider.unavailableReason && amount <= freeCapacity(provider, resourceClass, needs, asIfEmpty);
  });
}

function supplierFor({ providers, pools }: Host, name: string | undefined): Provider | undefined {
  return providers.find((own) => own.name === name) ?? pools.find((pool) => pool.name === name);
}

/** The provider for each unit of each demand, or undefined if a named provider can't supply its unit. */
export function picksOf({ suppliers, allocations }: Proposal, needs: Needs, host: Host): Pick[] | undefined {
  const picks: Pick[] = [];
  for (const demand of needs.demands) {
    for (let unit = 0; unit < demand.count; unit++) {
      const provider = supplierFor(host, suppliers ? suppliers[picks.length] : host.name);
      if (!provider || !canSupply(provider, demand)) return undefined;
      picks.push({ demand, provider });
    }
  }
  return host.numaNodes.length === 0 ? picks : withNodeShares(picks, allocations, host);
}

/** A class of `resources` that NUMA nodes share names one of them as its supplier. The allocations give the shares. */
function withNodeShares(picks: readonly Pick[], allocations: Allocations, { numaNodes }: Host): Pick[] {
  const forParts = allocationsOf(picks.filter(({ demand }) => demand.part !== undefined));
  return picks.flatMap((pick) => {
    const { demand, provider } = pick;
    const [wanted] = demand.amounts;
    if (!wanted || !canShare(provider, demand)) return pick;
    const [resourceClass, total] = wanted;
    const amountOn = ({ name }: Provider): number =>
      allocatedAmount(allocations, name, resourceClass) - allocatedAmount(forParts, name, resourceClass);
    const nodes = numaNodes.filter((node) => amountOn(node) > 0 && canShare(node, demand));
    const shares = nodes.map((node) => shareOf(demand, node, amountOn(node)));
    const isDivided = nodes.length > 1 && nodes.includes(provider) && sumOf(nodes, amountOn) === total;
    return isDivided && shares.every((share) => canSupply(share.provider, share.demand)) ? shares : pick;
  });
}

function satisfiesPartRules(picks: readonly Pick[], { definition, demands, subtrees }: Needs): boolean {
  const areDistinct = (subset: readonly Pick[]): boolean =>
    new Set(subset.map(({ provider }) => provider)).size === subset.length;
  const shareSubtree = (subset: readonly Pick[]): boolean =>
    subset.some((top) => subset.every(({ provider }) => isAncestorOrSelf(top.provider, provider)));
  return (
    demands.every((demand) => demand.count === 1 || areDistinct(picks.filter((pick) => pick.demand === demand))) &&
    (!definition.isolate || areDistinct(picks.filter(({ demand }) => demand.part !== undefined))) &&
    subtrees.every((members) => shareSubtree(picks.filter(({ demand }) => members.includes(demand))))
  );
}

function hasCapacity(allocations: Allocations, picks: readonly Pick[], needs: Needs): boolean {
  return picks.every(({ demand, provider }) =>
    demand.amounts.every(([resourceClass]) => {
      const amount = allocatedAmount(allocations, provider.name, resourceClass);
      return amount <= Math.min(freeCapacity(provider, resourceClass, needs), maxAllocation(provider, resourceClass));
    }),
  );
}

/** The reason to refuse a new workload regardless of capacity, if there is one. */
export function checkNewWorkload({ definition, memberships, endsAt }: Needs, fleet: Fleet): Reason | undefined {
  if (endsAt !== undefined && endsAt <= fleet.time)
    return { code: 'expired', message: `its time ended at ${new Date(endsAt).toISOString()}` };
  for (const membership of memberships) {
    const rule = fleet.groups.conflictingRule(membership);
    if (rule !== undefined) {
      return { code: 'conflict', message: `group ${membership.name} has ${rule}, not ${membership.ruleText}` };
    }
  }
  return checkNamedProviders(definition, fleet);
}
