import { hasSpareRoom, isWaitingBoot, type Needs, type Provider, poolsWithSharesOf, type Task } from '@berth/state';
import { mayHaveRoomFor } from '../multi-instance/host-rooms.ts';
import { bestCandidateOn, type PlacementContext, passesPerRequestMatchRules } from '../scoring/candidates.ts';
import type { HostSelector } from '../selection/host-selector.ts';
import type { Preemptor } from './preemptor.ts';
import { type CapacitySource, victimCriteriaFor } from './victim-candidates.ts';

/** With more changed hosts than this, and than a share of the fleet, a new attempt is faster than checking each. */
const MAX_CHANGES_CHECKED = 64;

/** False if the `changed` hosts and pools can't help a task that didn't fit before they changed. */
export function mightFitNow(
  { needs, instances, consumer }: Task,
  source: CapacitySource,
  changed: readonly Provider[],
  context: PlacementContext,
  preemptor: Preemptor,
  selector: HostSelector,
): boolean {
  const { fleet } = context;
  const criteria = victimCriteriaFor(needs, source, fleet);
  const mayHelp = (provider: Provider): unknown => {
    const host = fleet.hosts.get(provider.name);
    if (!host) return mayServe(provider, needs);
    if (!passesPerRequestMatchRules(host, context)) return false;
    return bestCandidateOn(host, context) || (criteria && preemptor.mightPreemptOn(host, context, criteria));
  };
  // A change to a group member, to the spare room, or to anything that a plugin rule without a shape reads, can make
  // an unchanged host feasible.
  const hasHardGroup = needs.memberships.some(({ soft }) => !soft);
  const readsAnything =
    hasSpareRoom(needs.definition, fleet.policy) ||
    context.profile.perRequest.constraints.some(({ appliesTo }) => !appliesTo);
  const areMany = changed.length > Math.max(MAX_CHANGES_CHECKED, fleet.hosts.size / 16);
  if (!hasHardGroup && !readsAnything && !areMany && !changed.some(mayHelp)) return false;
  // The bound goes by the groups as they are, and anything but a boot may take its groups along.
  const isBounded = !criteria && consumer && isWaitingBoot(consumer) && (hasHardGroup || instances.length > 1);
  return !isBounded || mayHaveRoomFor(instances.length, context, selector);
}

function mayServe({ name, supplies }: Provider, needs: Needs): boolean {
  return (
    needs.demands.some(({ amounts }) => amounts.length === 0) ||
    poolsWithSharesOf(needs).includes(name) ||
    [...needs.totals.keys()].some((resourceClass) => supplies.has(resourceClass))
  );
}
