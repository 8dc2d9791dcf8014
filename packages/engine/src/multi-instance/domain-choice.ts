// Chooses the domain that an affinity group enters. A host's cost can't say what the rest of its domain has room for.
import { domainOf, type GroupMembership, type Host, isHardAffinity } from '@berth/state';
import { furtherDomainCostOf } from '../costs/preferences.ts';
import { strategyAndShardWeightOf } from '../costs/shard.ts';
import { bestCandidateOn, type Candidate, type PlacementContext } from '../scoring/candidates.ts';
import type { HostSelector } from '../selection/host-selector.ts';
import { type DomainOrder, DomainRatings, sharedRoomOn } from './domain-ratings.ts';
import { avoidanceCostOf, HostRooms } from './host-rooms.ts';

/** By the best candidate's cost, raised to the `avoidance` of the hosts that must join it. */
export const cheapestFirst: DomainOrder = (a, b) => a.raisedCost - b.raisedCost || a.cost - b.cost;
export const roomiestFirst: DomainOrder = (a, b) => b.room - a.room || cheapestFirst(a, b);

/**
 * Returns `best`, unless it would take one of these soft affinity groups to a domain without members. Then it returns
 * the best candidate in the domain with the most room, among those that meet the request's wishes as well as `best`.
 * With a `groupSize`, any domain that holds the whole group will do.
 */
export function inRoomiestDomain(
  best: Candidate,
  affinities: readonly GroupMembership[],
  count: number,
  context: PlacementContext,
  selector: HostSelector,
): Candidate {
  const { needs, fleet } = context;
  const missing = needs.groupSize ?? count;
  const entered = affinities.filter((membership) => {
    const domain = domainOf(best.host, membership.level);
    return domain !== undefined && !fleet.groups.domains(membership).has(domain);
  });
  if (entered.every((each) => needs.groupSize && hasRoomBeside(best.host, each, missing, context, selector)))
    return best;
  const order: DomainOrder = (a, b) =>
    Math.min(b.room, missing) - Math.min(a.room, missing) ||
    a.avoidance - b.avoidance ||
    b.room - a.room ||
    a.cost - b.cost;
  const table = selector.tableFor(context);
  const scope = {
    costLimit: best.cost + yieldingCostOf(context),
    requiredLevels: entered.map(({ level }) => level),
    beside: best.host,
    fixedLevels: needs.memberships.filter(isHardAffinity).map(({ level }) => level),
  };
  let chosen = best;
  // A zone is chosen before a rack in it.
  const domainCountOf = ({ level }: GroupMembership): number => table.domainsBy([level]).count;
  for (const membership of entered.sort((a, b) => domainCountOf(a) - domainCountOf(b))) {
    const [roomiest] = new DomainRatings([membership], missing, context, selector, { scope }).inOrder(order, () => 1);
    if (!roomiest) return best;
    chosen = roomiest.best;
    scope.beside = chosen.host;
    scope.fixedLevels.push(membership.level);
  }
  return chosen;
}

/** Whether the host's domain holds `count` instances on hosts that are as good. It saves a look at all domains. */
function hasRoomBeside(
  host: Host,
  { level }: GroupMembership,
  count: number,
  context: PlacementContext,
  selector: HostSelector,
): boolean {
  const avoidance = avoidanceCostOf(host, context);
  const rooms = HostRooms.of(context, selector);
  const { table } = rooms;
  const roomAt = rooms.reader(context);
  const hosts: Host[] = [];
  let room = 0;
  for (const slot of table.slotsIn(level, domainOf(host, level) as string)) {
    if (hosts.length === count) break;
    const other = table.hostAt(slot) as Host;
    if (roomAt(slot) === 0 || rooms.avoidanceAt(slot) > avoidance || !bestCandidateOn(other, context)) continue;
    hosts.push(other);
    room += roomAt(slot);
  }
  return Math.min(room, sharedRoomOn(hosts, context)) >= count;
}

/** The cost that a roomier domain is worth: all that yields to a soft rule, but less than one more domain costs. */
function yieldingCostOf({ needs, fleet }: PlacementContext): number {
  const { policy } = fleet;
  return Math.min(strategyAndShardWeightOf(policy) + policy.costs.scarce, furtherDomainCostOf(needs, fleet));
}
