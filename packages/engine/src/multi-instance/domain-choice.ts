// Chooses the domain that an affinity group enters. A host's cost can't say what the rest of its domain has room for.
import { groupBy, sumOf } from '@berth/base';
import { domainOf, type GroupMembership, type Host, instancesLeftOn, ioOpsLeftOn } from '@berth/state';
import { flappingCost } from '../costs/busy-hosts.ts';
import { furtherDomainCostOf } from '../costs/preferences.ts';
import { scarceCost } from '../costs/scarce.ts';
import { strategyAndShardWeightOf } from '../costs/shard.ts';
import { bestCandidateOn, type Candidate, type PlacementContext } from '../scoring/candidates.ts';
import type { HostSelector } from '../selection/host-selector.ts';
import { demandCapacity, groupCapacity, remainingIn } from './flow-bound.ts';

/** What a domain could do for a number of instances. */
interface RatedDomain {
  /** Cheapest first, and never empty. */
  readonly candidates: readonly Candidate[];
  /** No more instances than this fit. */
  readonly room: number;
  /** The highest `avoidanceCostOf` among the hosts that it needs for the instances, or for as many as fit. */
  readonly avoidance: number;
}

/** The weighted costs that keep work off a host while another has room. */
export function avoidanceCostOf(host: Host, { needs, fleet }: PlacementContext): number {
  const { scarce, flapping } = fleet.policy.costs;
  return scarce * scarceCost.ofHost(host, needs, fleet) + flapping * flappingCost.ofHost(host);
}

/** Orders the domains by their best candidate's cost, raised to the `avoidance` of the hosts that must join it. */
export function rankDomains(
  context: PlacementContext,
  count: number,
  memberships: readonly GroupMembership[],
  selector: HostSelector,
): RatedDomain[] {
  return rateDomains(selector.rankAll(context), memberships, count, context)
    .map((domain) => {
      const { cost, host } = domain.candidates[0] as Candidate;
      return { domain, cost: cost + Math.max(0, domain.avoidance - avoidanceCostOf(host, context)) };
    })
    .sort((a, b) => a.cost - b.cost)
    .map(({ domain }) => domain);
}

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
  if (entered.every((membership) => needs.groupSize && hasRoomBeside(best.host, membership, missing, context)))
    return best;
  const hard = needs.memberships.filter(({ policy, soft }) => policy === 'affinity' && !soft);
  const limit = best.cost + yieldingCostOf(context);
  let candidates: readonly Candidate[] = selector
    .rankAll(context)
    .filter(({ host, cost }) => cost < limit && keyOf(host, hard) === keyOf(best.host, hard))
    .filter(({ host }) => entered.every(({ level }) => domainOf(host, level) !== undefined));
  // A zone is chosen before a rack in it.
  const domainCountOf = ({ level }: GroupMembership): number =>
    new Set(candidates.map(({ host }) => domainOf(host, level))).size;
  for (const membership of entered.sort((a, b) => domainCountOf(a) - domainCountOf(b))) {
    const [roomiest] = rateDomains(candidates, [membership], missing, context).sort(
      (a, b) => Math.min(b.room, missing) - Math.min(a.room, missing) || a.avoidance - b.avoidance || b.room - a.room,
    );
    candidates = roomiest?.candidates ?? [];
  }
  return candidates[0] ?? best;
}

/** Whether the host's domain holds `count` instances on hosts that are as good. It saves a scan of all domains. */
function hasRoomBeside(host: Host, { level }: GroupMembership, count: number, context: PlacementContext): boolean {
  const avoidance = avoidanceCostOf(host, context);
  const hosts: Host[] = [];
  for (const other of context.fleet.hostsIn(level, domainOf(host, level) as string)) {
    if (hosts.length === count) break;
    if (avoidanceCostOf(other, context) <= avoidance && bestCandidateOn(other, context)) hosts.push(other);
  }
  return roomEstimator(context)(hosts) >= count;
}

/** The cost that a roomier domain is worth: all that yields to a soft rule, but less than one more domain costs. */
function yieldingCostOf({ needs, fleet }: PlacementContext): number {
  const { policy } = fleet;
  return Math.min(strategyAndShardWeightOf(policy) + policy.costs.scarce, furtherDomainCostOf(needs, fleet));
}

/** Equal for hosts that share a domain at the level of each of the groups. */
export function keyOf(host: Host, memberships: readonly GroupMembership[]): string {
  return JSON.stringify(memberships.map(({ level }) => domainOf(host, level)));
}

function rateDomains(
  ranked: readonly Candidate[],
  memberships: readonly GroupMembership[],
  count: number,
  context: PlacementContext,
): RatedDomain[] {
  const roomOf = roomEstimator(context);
  return [...groupBy(ranked, ({ host }) => keyOf(host, memberships)).values()].map((candidates) => {
    const costs = new Map(candidates.map(({ host }) => [host, avoidanceCostOf(host, context)]));
    const hosts = [...costs.keys()];
    const room = roomOf(hosts);
    const levels = [...new Set(costs.values())].sort((a, b) => a - b);
    const isEnough = (level: number): boolean =>
      level === levels.at(-1) ||
      roomOf(hosts.filter((host) => (costs.get(host) as number) <= level)) >= Math.min(room, count);
    return { candidates, room, avoidance: levels.find(isEnough) as number };
  });
}

/** Returns an upper bound on the instances that hosts can take. It counts each demand and each hard limit by itself. */
function roomEstimator({ needs, fleet }: PlacementContext): (hosts: readonly Host[]) => number {
  const limits = [
    ...needs.demands.filter(({ amounts }) => amounts.length > 0).map((demand) => demandCapacity(demand, needs)),
    ...needs.memberships
      .filter(({ policy, soft }) => policy === 'anti-affinity' && !soft)
      .map((membership) => groupCapacity(membership, fleet)),
  ];
  const shared = (hosts: readonly Host[]): number =>
    Math.min(Number.MAX_SAFE_INTEGER, ...limits.map((limit) => remainingIn(hosts, limit)));
  const alone = (host: Host): number => Math.min(shared([host]), instancesLeftOn(host, needs), ioOpsLeftOn(host));
  return (hosts) => (hosts.length > 1 ? Math.min(shared(hosts), sumOf(hosts, alone)) : sumOf(hosts, alone));
}
